import { type Database, type Transaction, inTransaction } from '../platform/database.js';

/** All that `read` sees is of one instant, so its figures add up even while the run goes on. */
export function inSnapshot<Result>(
  database: Database,
  read: (snapshot: Transaction) => Promise<Result>,
): Promise<Result> {
  return inTransaction(database, async (transaction) => {
    // These queries are long but simple, and compiling one costs more than it saves.
    await transaction.query(
      'SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET LOCAL jit = off',
    );
    return read(transaction);
  });
}

/** With statistics from before the run, a join could be planned as a loop, and take hours. */
export async function planForWholeRuns(snapshot: Transaction): Promise<void> {
  await snapshot.query('SET LOCAL enable_nestloop = off; SET LOCAL cursor_tuple_fraction = 1');
}
