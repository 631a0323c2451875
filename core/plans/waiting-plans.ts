import type { RunName } from '../domain/run.js';
import type { Queryable } from '../platform/database.js';

export interface WaitingPlan extends RunName {
  id: string;
  source: string;
  createdAt: Date;
  createdBy: string;
}

/** The latest plan of each set of rows, unless it is rejected or superseded, or those rows were approved last. */
export async function plansAwaitingApproval(
  database: Queryable,
  { series, period }: Partial<RunName>,
): Promise<WaitingPlan[]> {
  const { rows } = await database.query<WaitingPlan>(
    `WITH approvals AS (
       SELECT series, period, digest, at, at = max(at) OVER (PARTITION BY run_id) AS is_last
       FROM billonce.run_events JOIN billonce.plans ON plans.id = plan_id WHERE action = 'approved'
     ), unapproved AS MATERIALIZED (
       SELECT latest.* FROM (
         SELECT DISTINCT ON (series, period, digest) * FROM billonce.plans
         WHERE series = coalesce($1, series) AND period = coalesce($2, period)
         ORDER BY series, period, digest, created_at DESC
       ) AS latest
       WHERE rejected_by IS NULL AND pruned_at IS NULL AND NOT EXISTS (
         SELECT FROM approvals
         WHERE (series, period, digest) = (latest.series, latest.period, latest.digest)
           AND (is_last OR at > latest.created_at))
     )
     SELECT id, series, period, source, created_at AS "createdAt", created_by AS "createdBy"
     FROM unapproved WHERE billonce.superseded_by(unapproved::billonce.plans) IS NULL
     ORDER BY billonce.period_start(period) DESC, series, created_at`,
    [series, period],
  );
  return rows;
}
