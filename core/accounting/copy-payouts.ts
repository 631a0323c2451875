import { inTransaction } from '../platform/database.js';
import { listPayouts } from '../stripe/balance.js';
import { type Copying, lockCopy, readQueued } from './copy-transactions.js';

/**
 * Payouts are few, and even a paid one can fail, so all are listed each time. Their contents are
 * read once, and again only while they do not add up.
 */
export async function copyPayouts(copying: Copying): Promise<void> {
  for await (const page of listPayouts(copying.gateway)) {
    await inTransaction(copying.database, async (transaction) => {
      await lockCopy(transaction);
      await transaction.query(
        `WITH stored AS (
           INSERT INTO billonce.payouts
           SELECT id, to_timestamp(created), to_timestamp("arrivalDate"), currency, "amountMinor",
             automatic, status, reconciliation, failure, "ownTransaction"
           FROM json_to_recordset($1) AS listed (id text, created bigint, "arrivalDate" bigint,
             currency text, "amountMinor" bigint, automatic boolean, status text, reconciliation text,
             failure text, "ownTransaction" text)
           ON CONFLICT (id) DO UPDATE SET arrives_at = excluded.arrives_at, status = excluded.status,
             reconciliation = excluded.reconciliation, failure = excluded.failure,
             own_transaction = excluded.own_transaction
           RETURNING *
         )
         INSERT INTO billonce.balance_reads (payout)
         SELECT id FROM stored
         WHERE automatic AND reconciliation = 'completed' AND contents_minor IS DISTINCT FROM amount_minor
         ON CONFLICT DO NOTHING`,
        [JSON.stringify(page)],
      );
    });
  }
  await readQueued(copying);
}
