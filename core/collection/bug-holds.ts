import type { AttemptRef } from '../domain/bill.js';
import type { RunName } from '../domain/run.js';
import { TRANSITIONS } from '../ledger/transitions.js';
import { isBug } from '../platform/bugs.js';
import type { Queryable } from '../platform/database.js';

/**
 * Holds an open bill, or puts it off if it is in flight or being closed. It shares no code with the
 * usual writes, since the bug may lie in them. If even this write is refused, it only names the bill.
 */
export async function holdOrPutOff(
  database: Queryable,
  { key }: AttemptRef,
  reason: string,
  putOffMs: number,
): Promise<(RunName & { customer: string; held: boolean }) | undefined> {
  await database
    .query(TRANSITIONS.holdAfterBug, [key, reason, putOffMs])
    .catch((error: unknown) => {
      if (!isBug(error)) throw error;
    });
  const { rows } = await database.query<RunName & { customer: string; held: boolean }>(
    `SELECT series, period, customer, status = 'held' AND closing IS NULL AS held
     FROM billonce.bills JOIN billonce.runs ON runs.id = run_id WHERE key = $1 AND due_at IS NOT NULL`,
    [key],
  );
  return rows[0];
}
