import { type Database, type Transaction, inTransaction } from '../platform/database.js';

/** So few new rows are not worth an ANALYZE, which samples the whole table. */
export const FEW_ROWS = 1_000;

/**
 * A transaction for statements over a whole plan. Statistics know nothing of a plan that is seconds
 * old, and a nested loop chosen for "one row" would take hours over a million. A hash join
 * stays linear however wrong the estimate.
 */
export function inBulk<Result>(
  database: Database,
  work: (transaction: Transaction) => Promise<Result>,
): Promise<Result> {
  return inTransaction(database, async (transaction) => {
    await transaction.query(
      `SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off; SET LOCAL jit = off;
       SET LOCAL work_mem = '32MB'`,
    );
    return work(transaction);
  });
}

/**
 * For the rest of a bulk transaction. One plan or run is a small part of an old ledger, which the
 * planner would otherwise read whole. A bitmap that outgrows memory tests each row against every key.
 *
 * A join can still walk a whole index. So a query that joins a plan to the bills also names their
 * keys, as `bills.key = ANY (ARRAY(...))`, which changes no result and reads only those.
 */
export async function readByIndex(transaction: Transaction): Promise<void> {
  await transaction.query('SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off');
}
