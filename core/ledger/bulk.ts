import { type Database, type Transaction, inTransaction } from '../platform/database.js';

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
