import type { RunName } from '../domain/run.js';
import { RUN_COLUMNS, type Run } from '../ledger/runs.js';
import type { Queryable } from '../platform/database.js';

/** What the workflow's activities read and write to keep their place in a run. */

export interface OwnedRun extends Run {
  revision: number;
  verifiedIn: string | null;
  incarnation: string;
}

export async function findOwnedRun(
  database: Queryable,
  name: RunName,
): Promise<OwnedRun | undefined> {
  const { rows } = await database.query<OwnedRun>(
    `SELECT ${RUN_COLUMNS}, revision, verified_in AS "verifiedIn",
       billonce.database_epoch() AS incarnation
     FROM billonce.runs WHERE (series, period) = ($1, $2)`,
    [name.series, name.period],
  );
  return rows[0];
}

/** Whether Stripe must be searched for payments that the ledger lacks before the run goes on. */
export function needsSearch(run: OwnedRun): boolean {
  return run.verifiedIn !== run.incarnation && (run.state === 'active' || run.needsApproval);
}

/** Notes that this workflow owns the run, and gives the revision for it to remember. */
export async function advanceRevision(
  database: Queryable,
  run: Run,
  driver: string,
): Promise<number> {
  const { rows } = await database.query<{ revision: number }>(
    `UPDATE billonce.runs SET driver = $2, idle = false, revision = billonce.next_revision(revision)
     WHERE id = $1 RETURNING revision`,
    [run.id, driver],
  );
  return rows[0]?.revision ?? 0;
}

/** Opens the gate, unless an approval or a restore has come between since `run` was read. */
export async function markVerified(database: Queryable, run: OwnedRun): Promise<void> {
  await database.query(
    'UPDATE billonce.runs SET verified_in = $2 WHERE id = $1 AND revision = $3',
    [run.id, run.incarnation, run.revision],
  );
}

export async function markIdle(database: Queryable, run: Run, revision: number): Promise<void> {
  await database.query(
    'UPDATE billonce.runs SET idle = true WHERE (id, revision, state) = ($1, $2, $3)',
    [run.id, revision, run.state],
  );
}

export interface PendingWork {
  anyOpen: boolean;
  anyToClose: boolean;
  /** Until a bill is due or the collection window ends. Null if neither is ahead. */
  waitMs: number | null;
}

export async function pendingWorkOf(database: Queryable, run: Run): Promise<PendingWork> {
  const { rows } = await database.query<PendingWork>(
    `SELECT count(*) > 0 AS "anyOpen",
       count(*) FILTER (WHERE billonce.is_to_close(bills, runs)) > 0 AS "anyToClose",
       ceil(1000 * extract(epoch FROM least(
         min(due_at) FILTER (WHERE isfinite(due_at) AND billonce.is_worked(bills,
           (SELECT billonce.may_charge(runs) FROM billonce.runs WHERE id = $1))),
         min(collect_until) FILTER (WHERE collect_until > now())
       ) - now()))::bigint AS "waitMs"
     FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
     WHERE run_id = $1 AND due_at IS NOT NULL`,
    [run.id],
  );
  return rows[0] as PendingWork;
}

/** Marks the run finished if every bill is final, and says whether it is. Call it under `lockRun`. */
export async function markFinished(database: Queryable, run: Run): Promise<boolean> {
  const { rowCount } = await database.query(
    `WITH finished AS (
       UPDATE billonce.runs SET finished_at = coalesce(finished_at, now()), driver = NULL, idle = true
       WHERE id = $1
         AND NOT EXISTS (SELECT FROM billonce.bills WHERE run_id = $1 AND due_at IS NOT NULL)
       RETURNING id, finished_at = now() AS just_now
     ), noted AS (
       INSERT INTO billonce.run_events (run_id, action, actor)
       SELECT id, 'finished', 'billonce' FROM finished WHERE just_now
     )
     SELECT FROM finished`,
    [run.id],
  );
  return rowCount === 1;
}
