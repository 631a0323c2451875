import type { RunName } from '../domain/run.js';
import { NEXT_REVISION, RUN_COLUMNS, type Run } from '../ledger/runs.js';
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

const DUE_AT = `CASE planned.status WHEN 'held' THEN timestamptz 'infinity' WHEN 'skipped' THEN NULL
  ELSE now() END`;

/** Carries out the plan's effects on the run's bills. */
export async function applyPlan(transaction: Transaction, run: Run, planId: string): Promise<void> {
  // Held still, so that a bill cannot be paid between being judged and being changed.
  await transaction.query(
    `SELECT count(*) FROM (
       SELECT FROM billonce.bills WHERE key IN (SELECT key FROM billonce.plan_effects
         WHERE plan_id = $1 AND (effect NOT IN ('new', 'unchanged') OR bill_status = 'processing'))
       ORDER BY key FOR UPDATE
     ) AS locked`,
    [planId],
  );
  await decideDebitsInFlight(transaction, planId);
  await rejectPlanRows(transaction, run, planId);
  await transaction.query(
    `UPDATE billonce.bills SET version = version + 1, due_at = now(), closing = jsonb_build_object(
       'status', replace(planned.status, 'needs_customer', 'pending'), 'reason', planned.reason,
       'terms', jsonb_build_object('planId', planned.plan_id, 'amountMinor', planned.amount_minor,
         'currency', planned.currency, 'details', planned.details))
     FROM billonce.plan_effects AS planned
     WHERE planned.plan_id = $2 AND effect IN ('reopened', 'corrected') AND bills.key = planned.key
       AND run_id = $1 AND payment_intent IS NOT NULL AND due_at IS NOT NULL`,
    [run.id, planId],
  );
  await transaction.query(
    `UPDATE billonce.bills SET version = version + 1, plan_id = planned.plan_id,
       amount_minor = planned.amount_minor, currency = planned.currency, details = planned.details,
       status = planned.status, reason = planned.reason, due_at = ${DUE_AT}, closing = NULL,
       payment_method = planned.payment_method, faults = 0,
       -- A create or a claim that is under way on the old terms comes to nothing.
       create_number = create_number + 1,
       attempt = attempt + (SELECT count(*) FROM billonce.attempts
         WHERE (bill_key, number) = (bills.key, attempt))
     FROM billonce.plan_effects AS planned
     WHERE planned.plan_id = $2 AND effect IN ('reopened', 'corrected') AND bills.key = planned.key
       AND run_id = $1 AND payment_intent IS NULL`,
    [run.id, planId],
  );
  await transaction.query(
    `INSERT INTO billonce.bills (key, run_id, customer, plan_id, amount_minor, currency, details,
       status, reason, due_at, payment_method)
     SELECT key, $1, customer, plan_id, amount_minor, currency, details,
       status, reason, ${DUE_AT}, planned.payment_method
     FROM billonce.plan_bills AS planned WHERE plan_id = $2 AND NOT set_aside
     -- Keys are hashes, so this order makes the first slice a fair sample of the whole run.
     ORDER BY key
     ON CONFLICT DO NOTHING`,
    [run.id, planId],
  );
}

/**
 * A debit in flight cannot be stopped, so this decides what follows if it fails. The plan outranks
 * any earlier decision but a skip. A bill that it lists at another amount is then held, so that the
 * old amount is never tried again.
 */
async function decideDebitsInFlight(transaction: Transaction, planId: string): Promise<void> {
  await transaction.query(
    `WITH decided AS (
       SELECT key, CASE
         WHEN planned.status = 'skipped'
           THEN jsonb_build_object('status', 'skipped', 'reason', planned.reason)
         WHEN effect = 'too_late' THEN jsonb_build_object('status', 'held', 'reason', $2::text)
         WHEN planned.status = 'held' AND closing IS NOT NULL
           THEN jsonb_build_object('status', 'held', 'reason', planned.reason)
       END AS closing
       FROM billonce.plan_effects AS planned JOIN billonce.bills USING (key)
       WHERE planned.plan_id = $1 AND bills.status = 'processing'
         AND closing ->> 'status' IS DISTINCT FROM 'skipped'
     )
     UPDATE billonce.bills SET version = version + 1, closing = decided.closing FROM decided
     WHERE bills.key = decided.key AND bills.closing IS DISTINCT FROM decided.closing`,
    [planId, 'its debit failed after a later plan had listed it otherwise: run that file again'],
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
       verified_in = NULL, idle = false, revision = ${NEXT_REVISION},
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
