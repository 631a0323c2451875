import type { RunName } from '../domain/run.js';
import type { Queryable } from '../platform/database.js';

export interface WaitingPlan extends RunName {
  id: string;
  source: string;
  createdAt: Date;
  createdBy: string;
}

/** Each period's latest plan, unless its rows are the ones that were approved last. */
export async function plansAwaitingApproval(
  database: Queryable,
  { series, period }: Partial<RunName>,
): Promise<WaitingPlan[]> {
  const { rows } = await database.query<WaitingPlan>(
    `SELECT id, series, period, source, created_at AS "createdAt", created_by AS "createdBy"
     FROM (
       SELECT DISTINCT ON (series, period) * FROM billonce.plans
       WHERE series = coalesce($1, series) AND period = coalesce($2, period)
       ORDER BY series, period, created_at DESC
     ) AS latest
     WHERE digest IS DISTINCT FROM (
       SELECT digest FROM billonce.run_events JOIN billonce.plans ON plans.id = plan_id
       WHERE action = 'approved' AND (series, period) = (latest.series, latest.period)
       ORDER BY run_events.id DESC LIMIT 1)
     ORDER BY billonce.period_start(period) DESC, series`,
    [series, period],
  );
  return rows;
}
