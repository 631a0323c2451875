import type { RunName } from '../billing/run.js';
import { type Database, type Queryable, inTransaction } from '../platform/database.js';

/** The actor of a schedule's plans and approvals. A person's name always holds an `@`. */
export const SCHEDULE = 'the schedule';

export type MonthOutcome = 'planning' | 'retrying' | 'approved' | 'waiting' | 'refused' | 'skipped';

export interface MonthRecord {
  outcome: MonthOutcome;
  planId?: string | null;
  reason?: string | null;
}

export interface ScheduledMonth extends RunName, Required<MonthRecord> {
  recordedAt: Date;
  claimedBy: string | null;
}

export interface Claim extends RunName {
  claimedBy: string;
  /** A person asked for it, rather than the calendar. */
  triggered: boolean;
}

const UNDER_WAY = `outcome IN ('planning', 'retrying')`;
const CLAIM_HOLDS = `(series, period, claimed_by) = ($1, $2, $3) AND ${UNDER_WAY}`;

/**
 * A month goes to its first firing. A person may take it over until it is approved, and the calendar
 * takes back one that a person triggered early to no effect.
 */
export async function claimMonth(database: Queryable, claim: Claim): Promise<boolean> {
  await database.query(
    `INSERT INTO billonce.scheduled_plans AS month (series, period, claimed_by, triggered, outcome)
     VALUES ($1, $2, $3, $4, 'planning')
     ON CONFLICT (series, period) DO UPDATE SET claimed_by = $3, triggered = $4,
       outcome = 'planning', plan_id = NULL, reason = NULL, recorded_at = now()
     WHERE month.claimed_by IS DISTINCT FROM $3 AND month.outcome <> 'approved'
       AND ($4 OR month.triggered AND month.outcome NOT IN ('waiting', 'skipped'))`,
    [claim.series, claim.period, claim.claimedBy, claim.triggered],
  );
  return holdsClaim(database, claim);
}

export async function holdsClaim(database: Queryable, claim: Claim): Promise<boolean> {
  const { rowCount } = await database.query(
    `SELECT FROM billonce.scheduled_plans WHERE ${CLAIM_HOLDS}`,
    [claim.series, claim.period, claim.claimedBy],
  );
  return rowCount === 1;
}

/** False if the claim has passed to another, or the month has its outcome. */
export async function recordMonth(
  database: Queryable,
  claim: Claim,
  { outcome, planId, reason }: MonthRecord,
): Promise<boolean> {
  const { rowCount } = await database.query(
    `UPDATE billonce.scheduled_plans SET outcome = $4, plan_id = $5, reason = $6, recorded_at = now()
     WHERE ${CLAIM_HOLDS}`,
    [claim.series, claim.period, claim.claimedBy, outcome, planId, reason],
  );
  return rowCount === 1;
}

/** Ends the claims that are under way, so that none of them goes on to approve. */
export async function abandonMonths(
  database: Queryable,
  series: string,
  reason: string,
): Promise<void> {
  await database.query(
    `UPDATE billonce.scheduled_plans SET outcome = 'refused', reason = $2, recorded_at = now()
     WHERE series = $1 AND ${UNDER_WAY}`,
    [series, reason],
  );
}

/** Newest first. */
export async function scheduledMonths(
  database: Queryable,
  series: string,
): Promise<ScheduledMonth[]> {
  const { rows } = await database.query<ScheduledMonth>(
    `SELECT series, period, outcome, plan_id AS "planId", reason, recorded_at AS "recordedAt",
       claimed_by AS "claimedBy"
     FROM billonce.scheduled_plans WHERE series = $1 ORDER BY period DESC`,
    [series],
  );
  return rows;
}

/** The plan, if it was the schedule that first approved the period. */
export async function planApprovedBySchedule(
  database: Queryable,
  { series, period }: RunName,
): Promise<string | undefined> {
  const { rows } = await database.query<{ planId: string }>(
    `SELECT plan_id AS "planId" FROM billonce.run_events JOIN billonce.runs ON runs.id = run_id
     WHERE (series, period, action, actor) = ($1, $2, 'approved', $3)`,
    [series, period, SCHEDULE],
  );
  return rows[0]?.planId;
}

/** A person's latest plan for the period, if it is not approved and has other rows than this one. */
export async function rivalPlan(
  database: Queryable,
  planId: string,
): Promise<{ id: string; createdBy: string } | undefined> {
  const { rows } = await database.query<{ id: string; createdBy: string }>(
    `SELECT theirs.id, theirs.created_by AS "createdBy"
     FROM billonce.plans AS ours, LATERAL (
       SELECT * FROM billonce.plans
       WHERE (series, period) = (ours.series, ours.period) AND created_by <> $2
       ORDER BY created_at DESC LIMIT 1
     ) AS theirs
     WHERE ours.id = $1 AND theirs.digest <> ours.digest
       AND NOT EXISTS (SELECT FROM billonce.run_events WHERE plan_id = theirs.id)`,
    [planId, SCHEDULE],
  );
  return rows[0];
}

/** For a plan that nobody has been told of, so that it supersedes nothing. */
export async function discardPlan(database: Database, planId: string): Promise<void> {
  await inTransaction(database, async (transaction) => {
    await transaction.query('DELETE FROM billonce.plans WHERE id = $1', [planId]);
    await transaction.query('DELETE FROM billonce.plan_bills WHERE plan_id = $1', [planId]);
  });
}

/**
 * How many of a plan's bills each guard holds. A bill that only looks like the customer's earlier,
 * late one is left out: it stays held, but one customer's retries must not keep a whole month waiting.
 */
export async function trippedGuards(
  database: Queryable,
  planId: string,
): Promise<{ guard: string; bills: number }[]> {
  const { rows } = await database.query<{ guard: string; bills: number }>(
    `WITH late AS (
       SELECT DISTINCT customer, amount_minor, currency, 'look_alike' AS cause
       FROM billonce.plans
       JOIN billonce.runs ON runs.series = plans.series AND runs.period < plans.period
       JOIN billonce.bills ON run_id = runs.id
       WHERE plans.id = $1 AND (due_at IS NOT NULL OR paid_at > runs.created_at + interval '1 day')
     )
     SELECT cause AS guard, count(*) AS bills
     FROM billonce.plan_bills LEFT JOIN late USING (customer, amount_minor, currency, cause)
     WHERE plan_id = $1 AND status = 'held' AND NOT set_aside AND late.customer IS NULL
     GROUP BY 1 ORDER BY 1`,
    [planId],
  );
  return rows;
}

/** Whether the period has been approved since this plan was made. */
export async function isApprovedSince(database: Queryable, planId: string): Promise<boolean> {
  const { rowCount } = await database.query(
    `SELECT FROM billonce.plans JOIN billonce.runs USING (series, period)
     JOIN billonce.run_events ON run_id = runs.id
     WHERE plans.id = $1 AND action = 'approved' AND at > plans.created_at LIMIT 1`,
    [planId],
  );
  return rowCount === 1;
}
