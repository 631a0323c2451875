import type { RunName } from '../domain/run.js';
import type { Queryable } from '../platform/database.js';

/** The actor of a schedule's plans and approvals. An operator's name always holds an `@`. */
export const SCHEDULE = 'the schedule';

export type PeriodOutcome =
  'planning' | 'retrying' | 'approved' | 'waiting' | 'refused' | 'skipped';

export interface PeriodRecord {
  outcome: PeriodOutcome;
  planId?: string | null;
  reason?: string | null;
}

export interface ScheduledPeriod extends RunName, Required<PeriodRecord> {
  recordedAt: Date;
}

/** Names a period, and the workflow that may write its row. */
export interface Claim extends RunName {
  claimedBy: string;
}

/** What the ledger lets the holder of a claim do. */
export interface ClaimedPeriod extends Claim {
  outcome: 'planning' | 'retrying';
  /** A command asked for it, rather than the calendar. */
  triggered: boolean;
  /** The guards that the command lifted. */
  guards: object;
  /** The users who made the schedule, and who triggered it. */
  makers: string[];
  /** The plan that this claim made, once it is judged fit to approve unasked. */
  approvablePlanId: string | null;
  isLastTry: boolean;
}

const UNDER_WAY = `outcome IN ('planning', 'retrying')`;
const CLAIM_HOLDS = `(series, period, claimed_by) = ($1, $2, $3) AND ${UNDER_WAY}`;
const TAKE_OVER = `claimed_by = excluded.claimed_by, triggered = excluded.triggered,
  triggered_by = excluded.triggered_by, guards = excluded.guards,
  outcome = 'planning', plan_id = NULL, reason = NULL,
  retried_for = '0', claimed_at = now(), recorded_at = now()`;
const RETRY_LIMIT = `interval '3 days'`;
/** A firing waits no longer between tries, so the rest of a longer gap was time without a worker. */
const LONGEST_RETRY_GAP = `interval '30 minutes'`;

/** A period goes to its first firing, which also takes back one that was triggered early to no effect. */
export async function claimPeriod(database: Queryable, claim: Claim, dueAt: Date): Promise<void> {
  await database.query(
    `INSERT INTO billonce.scheduled_plans AS scheduled (series, period, claimed_by, outcome)
     VALUES ($1, $2, $3, 'planning')
     ON CONFLICT (series, period) DO UPDATE SET ${TAKE_OVER}
     WHERE scheduled.triggered AND scheduled.claimed_at < $4
       AND scheduled.outcome IN ('planning', 'retrying', 'refused')`,
    [claim.series, claim.period, claim.claimedBy, dueAt],
  );
}

/** A command may take a period over until it is approved. */
export async function triggerPeriod(
  database: Queryable,
  claim: Claim,
  guards: object,
  user?: string,
): Promise<void> {
  await database.query(
    `INSERT INTO billonce.scheduled_plans AS scheduled
       (series, period, claimed_by, outcome, triggered, guards, triggered_by)
     VALUES ($1, $2, $3, 'planning', true, $4, $5)
     ON CONFLICT (series, period) DO UPDATE SET ${TAKE_OVER} WHERE scheduled.outcome <> 'approved'`,
    [claim.series, claim.period, claim.claimedBy, guards, user],
  );
}

/** Undefined unless the claim holds. In a transaction, it goes on holding until the commit. */
export async function claimedPeriod(
  database: Queryable,
  claim: Claim,
): Promise<ClaimedPeriod | undefined> {
  const { rows } = await database.query<ClaimedPeriod>(
    `SELECT series, period, claimed_by AS "claimedBy", outcome, triggered, guards,
       plan_id AS "approvablePlanId", retried_for >= ${RETRY_LIMIT} AS "isLastTry",
       array_remove(ARRAY[triggered_by, (SELECT made_by FROM billonce.schedules WHERE series = $1)], NULL) AS makers
     FROM billonce.scheduled_plans WHERE ${CLAIM_HOLDS} FOR SHARE`,
    [claim.series, claim.period, claim.claimedBy],
  );
  return rows[0];
}

export async function claimsUnderWay(database: Queryable, series: string): Promise<Claim[]> {
  const { rows } = await database.query<Claim>(
    `SELECT series, period, claimed_by AS "claimedBy" FROM billonce.scheduled_plans
     WHERE series = $1 AND ${UNDER_WAY} ORDER BY period`,
    [series],
  );
  return rows;
}

/** The periods that `claimPeriod` would leave as they are. */
export async function takenPeriods(database: Queryable, series: string): Promise<Set<string>> {
  const { rows } = await database.query<{ period: string }>(
    `SELECT period FROM billonce.scheduled_plans
     WHERE series = $1 AND NOT (triggered AND outcome IN ('planning', 'retrying', 'refused'))`,
    [series],
  );
  return new Set(rows.map(({ period }) => period));
}

export async function refuseUnclaimedPeriod(
  database: Queryable,
  { series, period }: RunName,
  reason: string,
): Promise<void> {
  await database.query(
    `INSERT INTO billonce.scheduled_plans (series, period, outcome, reason)
     VALUES ($1, $2, 'refused', $3) ON CONFLICT DO NOTHING`,
    [series, period, reason],
  );
}

/** False if the claim has passed to another, or the period has its outcome. */
export async function recordPeriod(
  database: Queryable,
  claim: Claim,
  { outcome, planId, reason }: PeriodRecord,
): Promise<boolean> {
  const { rowCount } = await database.query(
    `UPDATE billonce.scheduled_plans SET outcome = $4, plan_id = $5, reason = $6, recorded_at = now(),
       retried_for = retried_for + least(now() - recorded_at, ${LONGEST_RETRY_GAP})
     WHERE ${CLAIM_HOLDS}`,
    [claim.series, claim.period, claim.claimedBy, outcome, planId, reason],
  );
  return rowCount === 1;
}

/** Ends the claims that are under way, so that none of them goes on to approve. */
export async function abandonPeriods(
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
export async function scheduledPeriods(
  database: Queryable,
  series: string,
): Promise<ScheduledPeriod[]> {
  const { rows } = await database.query<ScheduledPeriod>(
    `SELECT series, period, outcome, plan_id AS "planId", reason, recorded_at AS "recordedAt"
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

/** An operator's latest plan for any of this one's customers, if it is unapproved and has other rows. */
export async function rivalPlan(
  database: Queryable,
  planId: string,
): Promise<{ id: string; createdBy: string } | undefined> {
  const { rows } = await database.query<{ id: string; createdBy: string }>(
    `SELECT theirs.id, theirs.created_by AS "createdBy"
     FROM billonce.plans AS ours, LATERAL (
       SELECT * FROM billonce.plans
       WHERE (series, period) = (ours.series, ours.period) AND created_by <> $2 AND rejected_by IS NULL
         AND pruned_at IS NULL AND billonce.plans_overlap(ours.id, plans.id)
       ORDER BY created_at DESC LIMIT 1
     ) AS theirs
     WHERE ours.id = $1 AND theirs.digest <> ours.digest
       AND NOT EXISTS (SELECT FROM billonce.run_events WHERE plan_id = theirs.id)`,
    [planId, SCHEDULE],
  );
  return rows[0];
}

/** Whether this plan, or another for any of its customers, has been approved since it was made. */
export async function isApprovedSince(database: Queryable, planId: string): Promise<boolean> {
  const { rowCount } = await database.query(
    `SELECT FROM billonce.plans JOIN billonce.runs USING (series, period)
     JOIN billonce.run_events ON run_id = runs.id
     WHERE plans.id = $1 AND action = 'approved' AND at > plans.created_at
       AND billonce.plans_overlap($1, plan_id) LIMIT 1`,
    [planId],
  );
  return rowCount === 1;
}
