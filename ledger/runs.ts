import type { RunCommand, RunName, RunState } from '../billing/run.js';
import type { Queryable, Transaction } from '../platform/database.js';

export interface Run extends RunName {
  id: number;
  state: RunState;
  reason: string | null;
  needsApproval: boolean;
  batched: boolean;
  watchDeclines: boolean;
  idle: boolean;
  driver: string | null;
  collectUntil: Date;
  createdAt: Date;
  /** When it was last approved, stopped or resumed. */
  changedAt: Date;
  finishedAt: Date | null;
}

export const RUN_COLUMNS = `id, series, period, state, reason, needs_approval AS "needsApproval",
  batched, watch_declines AS "watchDeclines", idle, driver, collect_until AS "collectUntil",
  created_at AS "createdAt", changed_at AS "changedAt", finished_at AS "finishedAt"`;

/** Starts from the clock, so that a ledger made or approved anew is ahead of any older memory. */
export const NEXT_REVISION = `greatest(runs.revision + 1,
  (extract(epoch FROM clock_timestamp()) * 1000)::bigint)`;

/** The actor of what billonce does by itself. */
export const BILLONCE = 'billonce';

export const TERMINATED = 'its workflow was terminated or lost';
export const RESTORED =
  'the ledger is behind what the run has already done, as after a restore from a backup';

export async function findRun(database: Queryable, name: RunName): Promise<Run | undefined> {
  const { rows } = await database.query<Run>(
    `SELECT ${RUN_COLUMNS} FROM billonce.runs WHERE (series, period) = ($1, $2)`,
    [name.series, name.period],
  );
  return rows[0];
}

/** Newest period first. */
export async function listRuns(database: Queryable, series?: string): Promise<Run[]> {
  const { rows } = await database.query<Run>(
    `SELECT ${RUN_COLUMNS} FROM billonce.runs WHERE series = coalesce($1, series)
     ORDER BY period DESC, series`,
    [series],
  );
  return rows;
}

/**
 * Orders the changes that touch a whole run: approving, closing, finishing. It is not the run's
 * row, so that a stop never waits behind a long approval.
 */
export async function lockRun(transaction: Transaction, name: RunName): Promise<void> {
  await transaction.query('SELECT pg_advisory_xact_lock(hashtext($1), hashtext($2))', [
    name.series,
    name.period,
  ]);
}

export type RunAction = RunCommand | 'halt';

const ACTIONS: Record<RunAction, { from: RunState[]; to: RunState; event: string }> = {
  pause: { from: ['active'], to: 'paused', event: 'paused' },
  halt: { from: ['active'], to: 'halted', event: 'halted' },
  resume: { from: ['active', 'paused', 'halted'], to: 'active', event: 'resumed' },
  cancel: { from: ['active', 'paused', 'halted'], to: 'cancelled', event: 'cancelled' },
  revoke: { from: ['active', 'paused', 'halted', 'cancelled'], to: 'revoked', event: 'revoked' },
};

/** Commits a stop or a resume with who asked and why, and says whether it changed anything. */
export async function changeRunState(
  database: Queryable,
  name: RunName,
  action: RunAction,
  by: { actor: string; reason?: string },
): Promise<boolean> {
  const { from, to, event } = ACTIONS[action];
  const { rowCount } = await database.query(
    `WITH changed AS (
       UPDATE billonce.runs SET state = $4, idle = false, changed_at = now(),
         reason = CASE WHEN $4 <> 'active' THEN coalesce($7, 'by ' || $6) END,
         -- A run that goes on searches Stripe again first, under whichever workflow takes it up.
         verified_in = CASE WHEN $4 <> 'active' THEN verified_in END,
         driver = CASE WHEN $4 <> 'active' THEN driver END
       WHERE (series, period) = ($1, $2) AND state = ANY ($3) AND finished_at IS NULL
         AND NOT (needs_approval AND $4 = 'active')
       RETURNING id
     )
     INSERT INTO billonce.run_events (run_id, action, actor, reason)
     SELECT id, $5, $6, $7 FROM changed`,
    [name.series, name.period, from, to, event, by.actor, by.reason],
  );
  return rowCount === 1;
}

/** Halts the run so that only a fresh approval restarts it. */
export async function haltForApproval(
  database: Queryable,
  name: RunName,
  reason: string,
): Promise<void> {
  await database.query(
    `WITH changed AS (
       UPDATE billonce.runs SET state = 'halted', reason = $3, needs_approval = true,
         verified_in = NULL, finished_at = NULL
       WHERE (series, period) = ($1, $2) AND state IN ('active', 'paused', 'halted')
         AND NOT needs_approval
       RETURNING id
     )
     INSERT INTO billonce.run_events (run_id, action, actor, reason)
     SELECT id, 'halted', $4, $3 FROM changed`,
    [name.series, name.period, reason, BILLONCE],
  );
}

export async function stopWatchingDeclines(database: Queryable, run: Run): Promise<void> {
  await database.query('UPDATE billonce.runs SET watch_declines = false WHERE id = $1', [run.id]);
}
