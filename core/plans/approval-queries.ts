import type { RunName } from '../domain/run.js';
import { RUN_COLUMNS, type Run } from '../ledger/runs.js';
import { TRANSITIONS } from '../ledger/transitions.js';
import type { Queryable, Transaction } from '../platform/database.js';
import { rejectPlanRows } from './rejected-rows.js';

export interface PlanStatus extends RunName {
  supersededBy: string | null;
}

export interface Approval {
  planId: string;
  actor: string;
  /** Left out, the run stays as it is. */
  batched?: boolean;
  watchDeclines: boolean;
  retryGapsMs: number[];
  collectUntil: Date;
}

export async function planStatus(
  database: Queryable,
  planId: string,
): Promise<PlanStatus | undefined> {
  const { rows } = await database.query<PlanStatus>(
    `SELECT series, period, (
       SELECT CASE WHEN latest.digest <> plans.digest THEN latest.id END FROM billonce.plans AS latest
       WHERE (latest.series, latest.period) = (plans.series, plans.period)
       ORDER BY latest.created_at DESC LIMIT 1
     ) AS "supersededBy"
     FROM billonce.plans WHERE id = $1`,
    [planId],
  );
  return rows[0];
}

/** The run that a first approval creates. It is stopped until `activateRun`. */
export async function createRun(transaction: Transaction, name: RunName): Promise<Run> {
  const { rows } = await transaction.query<Run>(
    `INSERT INTO billonce.runs
       (series, period, state, batched, watch_declines, retry_gaps_ms, collect_until)
     VALUES ($1, $2, 'halted', false, true, '{}', now()) RETURNING ${RUN_COLUMNS}`,
    [name.series, name.period],
  );
  return rows[0] as Run;
}

/** Carries out the plan's effects on the run's bills. */
export async function applyPlan(transaction: Transaction, run: Run, planId: string): Promise<void> {
  // Locked, so that a bill cannot be paid between being judged and being changed.
  await transaction.query(
    `SELECT count(*) FROM (
       SELECT FROM billonce.bills WHERE key IN (SELECT key FROM billonce.plan_effects
         WHERE plan_id = $1 AND (effect NOT IN ('new', 'unchanged') OR bill_status = 'processing'))
       ORDER BY key FOR UPDATE
     ) AS locked`,
    [planId],
  );
  await transaction.query(TRANSITIONS.decideDebit, [planId]);
  await rejectPlanRows(transaction, run, planId);
  await transaction.query(TRANSITIONS.correct, [run.id, planId]);
  await transaction.query(TRANSITIONS.restart, [run.id, planId]);
  await transaction.query(
    `INSERT INTO billonce.bills (key, run_id, customer, plan_id, amount_minor, currency, details,
       status, reason, due_at, payment_method)
     SELECT key, $1, customer, plan_id, amount_minor, currency, details,
       status, reason, billonce.first_due_at(status), planned.payment_method
     FROM billonce.plan_bills AS planned WHERE plan_id = $2 AND NOT set_aside
     -- Keys are hashes, so this order makes the first slice a fair sample of the whole run.
     ORDER BY key
     ON CONFLICT DO NOTHING`,
    [run.id, planId],
  );
}

export async function recordApproval(
  transaction: Transaction,
  run: Run,
  { actor, planId }: Approval,
): Promise<void> {
  await transaction.query(
    `INSERT INTO billonce.run_events (run_id, action, actor, plan_id) VALUES ($1, 'approved', $2, $3)`,
    [run.id, actor, planId],
  );
}

/**
 * Lets the run go, unless it is paused: only `resume` lifts a pause. False if someone has cancelled
 * or revoked it since `run` was read. It locks the run's row, so call it last.
 */
export async function activateRun(
  transaction: Transaction,
  run: Run,
  { batched, watchDeclines, retryGapsMs, collectUntil }: Approval,
): Promise<boolean> {
  const { rowCount } = await transaction.query(
    `UPDATE billonce.runs SET needs_approval = false,
       state = CASE state WHEN 'paused' THEN state ELSE 'active' END,
       reason = CASE state WHEN 'paused' THEN reason END,
       -- An active run whose workflow was terminated counts as paused, and this is how that is found.
       driver = CASE state WHEN 'active' THEN driver END,
       batched = coalesce($3, batched), watch_declines = $4, retry_gaps_ms = $5, collect_until = $6,
       verified_in = NULL, idle = false, revision = billonce.next_revision(revision),
       changed_at = clock_timestamp(), finished_at = NULL
     WHERE id = $1 AND state IN ($2, 'active', 'paused', 'halted')`,
    [run.id, run.state, batched, watchDeclines, retryGapsMs, collectUntil],
  );
  return rowCount === 1;
}

/** Without fresh statistics, a table that has just grown by a million rows is planned as empty. */
export async function refreshStatistics(database: Queryable): Promise<void> {
  await database.query('ANALYZE billonce.bills (key, run_id, seq, status, due_at, closing)');
}
