import type { RunName, RunState } from '../domain/run.js';
import type { Status } from '../domain/statuses.js';
import type { Queryable } from '../platform/database.js';

export interface RunMetrics extends RunName {
  state: RunState;
  counts: Partial<Record<Status, number>>;
  /** Zero unless the run is active. */
  overdueSeconds: number;
  unknownSeconds: number;
}

/** Bills are worked in order, so the longest unknown is among the first. */
const UNKNOWN_SAMPLE = 1000;

/** Reads running totals and the ends of indexes, and so costs about the same at any size. */
export async function metricsOfOpenRuns(database: Queryable): Promise<RunMetrics[]> {
  const { rows } = await database.query<RunMetrics>(
    `SELECT series, period, state,
       (SELECT coalesce(json_object_agg(status, bills), '{}') FROM (
          SELECT status, sum(bills) AS bills FROM billonce.tallies WHERE run_id = runs.id GROUP BY 1
        ) AS counted) AS counts,
       greatest(0, extract(epoch FROM now() - (
         -- A held bill is due at infinity.
         SELECT least(now(), greatest(due_at, changed_at)) FROM billonce.bills
         WHERE run_id = runs.id AND due_at IS NOT NULL AND state = 'active'
         ORDER BY due_at AT TIME ZONE 'UTC' LIMIT 1
       )))::float8 AS "overdueSeconds",
       greatest(0, extract(epoch FROM now() - (
         SELECT min((SELECT at FROM billonce.bill_history WHERE bill_key = key
           ORDER BY bill_history.version DESC LIMIT 1))
         FROM (
           SELECT key FROM billonce.bills WHERE run_id = runs.id AND faults > 0 AND status = 'unknown'
           ORDER BY seq LIMIT ${UNKNOWN_SAMPLE}
         ) AS unanswered
       )))::float8 AS "unknownSeconds"
     FROM billonce.runs WHERE finished_at IS NULL`,
  );
  return rows;
}

/** The runs, finished ones too, whose latest reconciliation left differences for an operator. */
export async function differencesLeft(
  database: Queryable,
): Promise<(RunName & { remaining: number })[]> {
  const { rows } = await database.query<RunName & { remaining: number }>(
    `SELECT series, period, remaining FROM billonce.runs JOIN (
       SELECT DISTINCT ON (run_id) run_id, remaining FROM billonce.reconciliations
       WHERE finished_at IS NOT NULL ORDER BY run_id, id DESC
     ) AS latest ON run_id = runs.id
     WHERE remaining > 0`,
  );
  return rows;
}
