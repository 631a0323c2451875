import type { RunName } from '../domain/run.js';
import { FEW_ROWS, inBulk, readByIndex } from '../ledger/bulk.js';
import { RUN_COLUMNS, type Run } from '../ledger/runs.js';
import { TRANSITIONS } from '../ledger/transitions.js';
import type { Database, Queryable, Transaction } from '../platform/database.js';
import type { Stakes } from './plan-summary.js';

export interface PlanStatus extends RunName {
  supersededBy: string | null;
  /** Release 0.1.0 made it, and did not keep its invoices. */
  isOutdated: boolean;
  /** Its whole period has been refunded since it was approved. */
  isUndone: boolean;
}

export interface Approval {
  planId: string;
  actor: string;
  /** Left out, the run stays as it is. */
  batched?: boolean;
  shown?: Stakes;
  watchDeclines: boolean;
  retryGapsMs: number[];
  collectUntil: Date;
}

export async function planStatus(
  database: Queryable,
  planId: string,
): Promise<PlanStatus | undefined> {
  const { rows } = await database.query<PlanStatus>(
    `SELECT series, period, billonce.superseded_by(plans) AS "supersededBy",
       billonce.was_undone(id) AS "isUndone",
       -- Unlike EXISTS, min goes straight to the index.
       (SELECT min(key) FROM billonce.plan_bills WHERE plan_id = $1) IS NOT NULL
         AND (SELECT min(customer) FROM billonce.plan_customers WHERE plan_id = $1) IS NULL AS "isOutdated"
     FROM billonce.plans WHERE id = $1 AND pruned_at IS NULL`,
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

/** Locks the bills that the plan changes. False if one has changed since it was decided on. */
export async function lockAmendedBills(transaction: Transaction, planId: string): Promise<boolean> {
  const { rows } = await transaction.query<{ changed: number }>(
    `SELECT count(*) FILTER (WHERE version <> decided_on) AS changed FROM (
       SELECT bills.version, planned.version AS decided_on
       FROM billonce.plan_bills AS planned JOIN billonce.bills USING (key)
       WHERE planned.plan_id = $1 AND action = 'amend'
         -- Only for speed, here and below: see readByIndex.
         AND bills.key = ANY (ARRAY(SELECT key FROM billonce.plan_bills WHERE plan_id = $1 AND action = 'amend'))
       ORDER BY key FOR UPDATE OF bills
     ) AS locked`,
    [planId],
  );
  return rows[0]?.changed === 0;
}

/**
 * Carries out the plan's actions on bills, and gives how many it added. An invoice leaves one bill
 * before it joins another.
 */
export async function applyPlan(
  transaction: Transaction,
  run: Run,
  planId: string,
): Promise<number> {
  await transaction.query(
    `DELETE FROM billonce.bills WHERE run_id = $1 AND set_aside AND key IN (
       SELECT key FROM billonce.plan_bills WHERE plan_id = $2 AND set_aside AND action IS NOT NULL)`,
    [run.id, planId],
  );
  await transaction.query(TRANSITIONS.restart, [run.id, planId]);
  await transaction.query(TRANSITIONS.correct, [run.id, planId]);
  const { rowCount } = await transaction.query(
    `INSERT INTO billonce.bills (key, run_id, customer, set_aside, plan_id, amount_minor, currency,
       details, status, reason, due_at, payment_method, version)
     SELECT key, $1, customer, set_aside, plan_id, amount_minor, currency,
       coalesce(planned.details, terms.details), status, reason, billonce.first_due_at(status),
       coalesce(planned.payment_method, terms.payment_method),
       -- A rejected row that takes an earlier one's place goes on with its history.
       CASE WHEN set_aside THEN (
         SELECT coalesce(max(version), 0) FROM billonce.bill_history WHERE bill_key = key) ELSE 0 END
     FROM billonce.plan_bills AS planned LEFT JOIN billonce.plan_terms AS terms USING (plan_id, key)
     WHERE plan_id = $2 AND action = 'insert'
     -- Keys are hashes, so this order makes the first slice a fair sample of the whole run.
     ORDER BY key`,
    [run.id, planId],
  );
  await transaction.query(
    `WITH terms AS (DELETE FROM billonce.plan_terms WHERE plan_id = $1)
     INSERT INTO billonce.aliases
     SELECT DISTINCT alias, customer FROM billonce.plan_bills WHERE plan_id = $1 AND alias IS NOT NULL
     ORDER BY 1, 2 ON CONFLICT DO NOTHING`,
    [planId],
  );
  return rowCount ?? 0;
}

/** The keys of the bills that the plan stops, holds or takes over in other runs. */
export async function amendedElsewhere(
  transaction: Transaction,
  run: Run,
  planId: string,
): Promise<(RunName & { keys: string[] })[]> {
  const { rows } = await transaction.query<RunName & { keys: string[] }>(
    `SELECT series, period, array_agg(key) AS keys
     FROM billonce.plan_bills AS planned JOIN billonce.bills USING (key)
     JOIN billonce.runs ON runs.id = run_id
     WHERE planned.plan_id = $2 AND action = 'amend' AND run_id <> $1
       AND bills.key = ANY (ARRAY(SELECT key FROM billonce.plan_bills WHERE plan_id = $2 AND action = 'amend'))
     GROUP BY 1, 2`,
    [run.id, planId],
  );
  return rows;
}

/** The other runs that have a PaymentIntent to cancel, or a bill less to wait for, after this plan. */
export async function runsToWake(database: Database, planId: string): Promise<RunName[]> {
  const { rows } = await inBulk(database, async (bulk) => {
    await readByIndex(bulk);
    return bulk.query<RunName>(
      `SELECT runs.series, runs.period FROM billonce.plans, billonce.runs
     WHERE plans.id = $1 AND finished_at IS NULL AND (runs.series, runs.period) <> (plans.series, plans.period)
       AND runs.id = ANY (ARRAY(
         SELECT DISTINCT (SELECT run_id FROM billonce.bills WHERE key = planned.key)
         FROM billonce.plan_bills AS planned WHERE plan_id = $1 AND action = 'amend'))`,
      [planId],
    );
  });
  return rows;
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
export async function refreshStatistics(database: Queryable, billsAdded: number): Promise<void> {
  if (billsAdded <= FEW_ROWS) return;
  await database.query('ANALYZE billonce.bills (key, run_id, seq, status, due_at, closing)');
}
