import { type Database, type Queryable, inTransaction } from '../platform/database.js';
import {
  type BalanceTransaction,
  type TransactionList,
  listBalanceTransactions,
} from '../stripe/balance.js';
import type { Gateway } from '../stripe/gateway.js';
import type { ListPage } from '../stripe/long-list.js';

/**
 * What must be read is queued in the ledger, and each page is stored together with what it leaves
 * unread. So a copy that was interrupted goes on where it stopped, and two at once do no harm.
 */

export interface Copying {
  database: Database;
  gateway: Gateway;
  /** Is told the number of transactions on each page that has been stored. */
  onPage: (count: number) => void;
}

type QueuedRead = TransactionList & { id: number };

const READS_AT_ONCE = 1000;

/**
 * A transaction can appear late, behind newer ones. So each moment is read when it is new, and again
 * once it is this old, however often the copy is made.
 */
const REREAD_AFTER = ['2 hours', '7 days'];

/** Copies what is new since the last copy. With `lookBack`, an interval, reads that much again. */
export async function copyNewTransactions(copying: Copying, lookBack = '0'): Promise<void> {
  await inTransaction(copying.database, async (transaction) => {
    await lockCopy(transaction);
    // Each span ends where the next younger one starts, if they would overlap. The five seconds
    // cover a small skew between Stripe's clock and the ledger's.
    await transaction.query(
      `INSERT INTO billonce.balance_reads (since, until)
       SELECT since, until FROM (
         SELECT age, since, CASE WHEN age > '0' THEN least(now() - age, lag(since) OVER (ORDER BY age)) END AS until
         FROM billonce.balance_copy, unnest('0'::interval || $1::interval[]) AS age, LATERAL (
           SELECT greatest(least(queued_at, now()) - greatest(age, $2) - interval '5 seconds', 'epoch')
           WHERE queued_at IS NOT NULL UNION ALL SELECT 'epoch' WHERE queued_at IS NULL
         ) AS start (since)
       ) AS spans WHERE until IS NULL OR since < until ORDER BY age`,
      [REREAD_AFTER, lookBack],
    );
    await transaction.query('UPDATE billonce.balance_copy SET queued_at = now()');
  });
  await readQueued(copying);
}

export async function readQueued({ database, gateway, onPage }: Copying): Promise<void> {
  for (;;) {
    const { rows } = await database.query<QueuedRead>(
      `SELECT id, payout, coalesce(unread, jsonb_build_array(jsonb_build_object('created',
         jsonb_strip_nulls(jsonb_build_object(
           'gte', nullif(floor(extract(epoch FROM since)), 0), 'lte', floor(extract(epoch FROM until))))
       ))) AS slices
       FROM billonce.balance_reads ORDER BY id LIMIT $1`,
      [READS_AT_ONCE],
    );
    if (rows.length === 0) return;
    for await (const page of listBalanceTransactions(gateway, rows)) {
      await storePage(database, page);
      onPage(page.items.length);
    }
  }
}

/** Writers of the copy take turns, since they would otherwise deadlock on its sums. */
export async function lockCopy(transaction: Queryable): Promise<void> {
  await transaction.query('SELECT FROM billonce.balance_copy FOR UPDATE');
}

function storePage(
  database: Database,
  { list: read, items, slices }: ListPage<QueuedRead, BalanceTransaction>,
): Promise<void> {
  return inTransaction(database, async (transaction) => {
    await lockCopy(transaction);
    await transaction.query(
      `INSERT INTO billonce.balance_transactions AS stored
       SELECT id, to_timestamp(created), to_timestamp("availableOn"), "balanceType", category, currency,
         "amountMinor", "feeMinor", "taxMinor", "billedMinor", "billedCurrency", "exchangeRate",
         description, source, "paymentIntent",
         (SELECT key FROM billonce.bills WHERE payment_intent = "paymentIntent"), $2
       FROM json_to_recordset($1) AS listed (id text, created bigint, "availableOn" bigint,
         "balanceType" text, category text, currency text, "amountMinor" bigint, "feeMinor" bigint,
         "taxMinor" bigint, "billedMinor" bigint, "billedCurrency" text, "exchangeRate" float8,
         description text, source text, "paymentIntent" text COLLATE "C")
       ON CONFLICT (id) DO UPDATE
       SET payout = coalesce(excluded.payout, stored.payout), available_at = excluded.available_at
       WHERE (stored.payout, stored.available_at)
         IS DISTINCT FROM (coalesce(excluded.payout, stored.payout), excluded.available_at)`,
      [JSON.stringify(items), read.payout],
    );
    if (slices.length === 0) return finishRead(transaction, read);
    await transaction.query('UPDATE billonce.balance_reads SET unread = $2 WHERE id = $1', [
      read.id,
      JSON.stringify(slices),
    ]);
  });
}

/** A payout's contents are summed only once they are whole, so a part never shows as a difference. */
async function finishRead(transaction: Queryable, read: QueuedRead): Promise<void> {
  await transaction.query(
    `WITH finished AS (DELETE FROM billonce.balance_reads WHERE id = $1)
     UPDATE billonce.payouts SET (contents, contents_minor) = (
       SELECT count(*), coalesce(sum(listed.amount_minor - fee_minor), 0)
       FROM billonce.balance_transactions AS listed
       WHERE payout = $2 AND listed.id IS DISTINCT FROM own_transaction)
     WHERE id = $2`,
    [read.id, read.payout],
  );
}
