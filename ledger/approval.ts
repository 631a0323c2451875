import type { Money } from '../billing/money.js';
import type { RunName } from '../billing/run.js';
import type { Queryable, Transaction } from '../platform/database.js';
import { NEXT_REVISION, RUN_COLUMNS, type Run } from './runs.js';
import { setAsidePlanRows } from './set-aside.js';

export interface PlanStanding extends RunName {
  supersededBy: string | null;
}

export interface Approval {
  planId: string;
  actor: string;
  batched: boolean;
  watchDeclines: boolean;
  retryGapsMs: number[];
  collectUntil: Date;
}

export interface GrantChange extends Money {
  key: string;
  customer: string;
  /** False if the plan stops the bill, which then leaves the grant. */
  chargeable: boolean;
}

export async function planStanding(
  database: Queryable,
  planId: string,
): Promise<PlanStanding | undefined> {
  const { rows } = await database.query<PlanStanding>(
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

/** What the plan adds to the vault's grant or takes out of it, in pages. */
export async function* grantChanges(
  transaction: Transaction,
  planId: string,
  pageSize: number,
): AsyncGenerator<GrantChange[]> {
  // Unpaid bills that stay as they are go in too, which mends a vault that has lost its data.
  await transaction.query(
    `DECLARE grant_changes CURSOR FOR
     SELECT key, customer, amount_minor AS "amountMinor", currency,
       status IN ('pending', 'needs_customer') OR effect = 'unchanged' AS chargeable
     FROM billonce.plan_effects
     WHERE plan_id = $1 AND NOT set_aside AND (effect IN ('new', 'reopened', 'corrected')
       OR effect = 'unchanged' AND amount_minor > 0
         AND bill_status IN ('pending', 'unknown', 'retrying', 'needs_customer')
         AND (amount_minor, currency) = (bill_amount_minor, bill_currency))`,
    [planId],
  );
  for (;;) {
    const { rows } = await transaction.query<GrantChange>(`FETCH ${pageSize} FROM grant_changes`);
    if (rows.length === 0) break;
    yield rows;
  }
  await transaction.query('CLOSE grant_changes');
}

/** The run that a first approval creates. It is stopped until `activateRun`. */
export async function createRun(transaction: Transaction, name: RunName): Promise<Run> {
  const { rows } = await transaction.query<Run>(
    `INSERT INTO billonce.runs
       (series, period, state, batched, watch_declines, retry_gaps_ms, collect_until)
     VALUES ($1, $2, 'paused', false, true, '{}', now()) RETURNING ${RUN_COLUMNS}`,
    [name.series, name.period],
  );
  return rows[0] as Run;
}

const DUE_AT = `CASE planned.status WHEN 'held' THEN timestamptz 'infinity' WHEN 'skipped' THEN NULL
  ELSE now() END`;

/** A default that was looked up longer ago is looked up again before it is charged. */
const FRESH_METHOD = `CASE WHEN (SELECT created_at FROM billonce.plans WHERE id = $2)
  > now() - interval '1 hour' THEN planned.payment_method END`;

/** Carries out the plan's effects on the run's bills. */
export async function applyPlan(transaction: Transaction, run: Run, planId: string): Promise<void> {
  // Held still, so that a bill cannot be paid between being judged and being changed.
  await transaction.query(
    `SELECT count(*) FROM (
       SELECT FROM billonce.bills WHERE key IN (SELECT key FROM billonce.plan_effects
         WHERE plan_id = $1 AND effect NOT IN ('new', 'unchanged')) ORDER BY key FOR UPDATE
     ) AS locked`,
    [planId],
  );
  await setAsidePlanRows(transaction, run, planId);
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
       payment_method = ${FRESH_METHOD}, faults = 0,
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
       status, reason, ${DUE_AT}, ${FRESH_METHOD}
     FROM billonce.plan_bills AS planned WHERE plan_id = $2 AND NOT set_aside
     -- Keys are hashes, so this order makes the first slice a fair sample of the whole run.
     ORDER BY key
     ON CONFLICT DO NOTHING`,
    [run.id, planId],
  );
}

/** Records the approval and lets the run go. False if someone has stopped it since `run` was read. */
export async function activateRun(
  transaction: Transaction,
  run: Run,
  approval: Approval,
): Promise<boolean> {
  const { rowCount } = await transaction.query(
    `WITH activated AS (
       UPDATE billonce.runs SET state = 'active', reason = NULL, needs_approval = false,
         batched = $3, watch_declines = $4, retry_gaps_ms = $5, collect_until = $6,
         verified_in = NULL, driver = NULL, idle = false, revision = ${NEXT_REVISION},
         changed_at = clock_timestamp(), finished_at = NULL
       WHERE id = $1 AND state IN ($2, 'active', 'halted') RETURNING id
     )
     INSERT INTO billonce.run_events (run_id, action, actor, plan_id)
     SELECT id, 'approved', $7, $8 FROM activated`,
    [
      run.id,
      run.state,
      approval.batched,
      approval.watchDeclines,
      approval.retryGapsMs,
      approval.collectUntil,
      approval.actor,
      approval.planId,
    ],
  );
  return rowCount === 1;
}

/** Without fresh statistics, a table that has just grown by a million rows is planned as empty. */
export async function refreshStatistics(database: Queryable): Promise<void> {
  await database.query('ANALYZE billonce.bills (key, run_id, seq, status, due_at, closing)');
}
