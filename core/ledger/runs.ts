import type { RunCommand, RunName, RunState } from '../domain/run.js';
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
     ORDER BY billonce.period_start(period) DESC, series`,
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

/** Orders the changes that move invoices between runs. Take it after `lockRun`. */
export async function lockApprovals(transaction: Transaction): Promise<void> {
  await transaction.query(`SELECT pg_advisory_xact_lock(hashtext('billonce.approval'))`);
}

export type RunAction = RunCommand | 'halt';

type Sender = 'operator' | 'signal' | 'billonce';
/** A run's state, with a pause told apart by who made it. */
type Position = Exclude<RunState, 'paused'> | `paused by ${Sender}`;

const PAUSED: Position[] = ['paused by operator', 'paused by signal', 'paused by billonce'];
const OPEN: Position[] = ['active', 'halted', ...PAUSED];
const UNREVOKED: Position[] = [...OPEN, 'cancelled'];

/**
 * What each action leads to, and from where each sender may take it. A signal may stop a run, but
 * lifts only a signal's pause, and any other pause takes that one over.
 */
const ACTIONS: Record<
  RunAction,
  { to: RunState; event: string; from: Record<Sender, Position[]> }
> = {
  pause: {
    to: 'paused',
    event: 'paused',
    from: {
      operator: ['active', 'halted', 'paused by signal', 'paused by billonce'],
      billonce: ['active', 'paused by signal'],
      signal: ['active'],
    },
  },
  halt: { to: 'halted', event: 'halted', from: { operator: [], billonce: ['active'], signal: [] } },
  resume: {
    to: 'active',
    event: 'resumed',
    from: { operator: OPEN, billonce: [], signal: ['paused by signal'] },
  },
  cancel: {
    to: 'cancelled',
    event: 'cancelled',
    from: { operator: OPEN, billonce: OPEN, signal: OPEN },
  },
  revoke: {
    to: 'revoked',
    event: 'revoked',
    from: { operator: UNREVOKED, billonce: UNREVOKED, signal: UNREVOKED },
  },
};

/** Commits a stop or a resume with who asked and why, and says whether it changed anything. */
export async function changeRunState(
  database: Queryable,
  name: RunName,
  action: RunAction,
  by: { actor: string; reason?: string },
  sender: Sender = by.actor === BILLONCE ? 'billonce' : 'operator',
): Promise<boolean> {
  const { from, to, event } = ACTIONS[action];
  const { rowCount } = await database.query(
    `WITH changed AS (
       UPDATE billonce.runs SET state = $4, idle = false, changed_at = now(),
         paused_by = CASE WHEN $4 = 'paused' THEN $8 END,
         reason = CASE WHEN $4 <> 'active' THEN coalesce($7, 'by ' || $6) END,
         -- A run that goes on searches Stripe again first, under whichever workflow takes it up.
         verified_in = CASE WHEN $4 <> 'active' THEN verified_in END,
         driver = CASE WHEN $4 <> 'active' THEN driver END
       WHERE (series, period) = ($1, $2) AND concat_ws(' by ', state, paused_by) = ANY ($3)
         AND finished_at IS NULL AND NOT (needs_approval AND $4 = 'active')
       RETURNING id
     )
     INSERT INTO billonce.run_events (run_id, action, actor, reason)
     SELECT id, $5, $6, $7 FROM changed`,
    [name.series, name.period, from[sender], to, event, by.actor, by.reason, sender],
  );
  return rowCount === 1;
}

/** Stops the run until a fresh approval. A pause stays, since that approval must not lift it. */
export async function haltForApproval(
  database: Queryable,
  name: RunName,
  reason: string,
): Promise<void> {
  await database.query(
    `WITH changed AS (
       UPDATE billonce.runs SET needs_approval = true,
         state = CASE state WHEN 'paused' THEN state ELSE 'halted' END,
         reason = CASE state WHEN 'paused' THEN reason ELSE $3 END,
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
