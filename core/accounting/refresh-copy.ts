import { type Connections, checkAccount } from '../connections.js';
import { inBulk } from '../ledger/bulk.js';
import type { Database } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { NotPermitted } from '../stripe/answer.js';
import { type OnProgress, countReads } from '../stripe/read-progress.js';
import { copyAndCheckBalance } from './check-balance.js';
import { copyPayouts } from './copy-payouts.js';
import { type Copying, lockCopy } from './copy-transactions.js';

/** Brings the ledger's copy of Stripe's transactions and payouts up to date, and checks it. */
export async function refreshCopy(
  connections: Connections,
  onProgress?: OnProgress,
): Promise<void> {
  const { database } = connections;
  await checkAccount(connections);
  onProgress?.("Reading Stripe's balance transactions and payouts.");
  const onRead = countReads(onProgress);
  const copying: Copying = {
    database,
    gateway: await connections.gateway(),
    onPage: (count) => onRead('transactions', count),
  };
  const { rows } = await database.query<{ startedAt: Date }>(
    'UPDATE billonce.balance_copy SET is_complete = false RETURNING now() AS "startedAt"',
  );
  try {
    await copyAndCheckBalance(copying);
    await copyPayouts(copying);
  } catch (error) {
    if (!(error instanceof NotPermitted)) throw error;
    throw new Refusal(
      "The books need a Stripe key that may read the balance, its transactions with their sources, and payouts. Grant these in Stripe's Dashboard, under API keys.",
      [error.message],
      'stripe_key_rejected',
    );
  }
  onProgress?.('Matching the transactions with bills.');
  await matchBills(database);
  await database.query(
    'UPDATE billonce.balance_copy SET copied_at = greatest(copied_at, $1), is_complete = true',
    [rows[0]?.startedAt],
  );
}

/**
 * Finds the bills of transactions whose PaymentIntent was cancelled after a failed debit, or matched
 * only after they were copied. Then notes the paid bills that have no transaction.
 */
function matchBills(database: Database): Promise<void> {
  return inBulk(database, async (transaction) => {
    await lockCopy(transaction);
    await transaction.query(
      `UPDATE billonce.balance_transactions SET bill_key = key FROM (
         SELECT key, payment_intent FROM billonce.bills WHERE payment_intent IS NOT NULL
         UNION ALL SELECT key, unnest(canceled_intents) FROM billonce.bills WHERE canceled_intents <> '{}'
       ) AS intents (key, intent)
       WHERE bill_key IS NULL AND payment_intent = intent;

       DELETE FROM billonce.awaited_payments;
       INSERT INTO billonce.awaited_payments
       SELECT billonce.quarter_hour(paid_at), currency, count(*), sum(amount_minor) FROM billonce.bills
       WHERE billonce.was_paid(status) AND paid_at IS NOT NULL AND NOT EXISTS (
         SELECT FROM billonce.balance_transactions
         WHERE payment_intent = bills.payment_intent AND category = 'charge')
       GROUP BY 1, 2`,
    );
  });
}
