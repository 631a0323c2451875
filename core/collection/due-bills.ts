import type { RunName } from '../domain/run.js';
import type { Queryable } from '../platform/database.js';
import type { DueBill } from './page.js';

/** Pages by position, never by offset: bills leave the set as they are paid. */
export async function dueBills(
  database: Queryable,
  name: RunName,
  range: { afterSeq: number; throughSeq?: number; limit: number },
): Promise<DueBill[]> {
  const { rows } = await database.query<DueBill>(
    `SELECT due.* FROM billonce.runs CROSS JOIN LATERAL (
       SELECT seq, key, attempt, customer FROM billonce.bills
       WHERE run_id = runs.id AND seq > $3 AND seq <= $4 AND due_at <= now()
         -- As a subquery, the gate is worked out once and not for each bill.
         AND billonce.is_worked(bills, (SELECT billonce.may_charge(runs)))
       ORDER BY seq LIMIT $5
     ) AS due
     WHERE (series, period) = ($1, $2)`,
    [
      name.series,
      name.period,
      range.afterSeq,
      range.throughSeq ?? Number.MAX_SAFE_INTEGER,
      range.limit,
    ],
  );
  return rows;
}
