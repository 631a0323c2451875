import {
  type CallOptions,
  DEFAULT_PAGE_SIZE,
  type Page,
  type PageOptions,
  pageFrom,
} from '../call.js';
import { withConnections } from '../connections.js';
import type { RunName } from '../domain/run.js';
import type { Queryable } from '../platform/database.js';
import { missingPlan } from './missing-plan.js';
import type { PlanSummary } from './plan-summary.js';
import type { Sum } from './sum.js';

/**
 * `undone`: its whole period was refunded after its approval. `needless`: the ledger already has all
 * that it lists. `outdated`: release 0.1.0 made it.
 */
export type PlanState =
  'waiting' | 'approved' | 'undone' | 'rejected' | 'superseded' | 'needless' | 'outdated';

export interface ListedPlan extends RunName {
  id: string;
  source: string;
  createdAt: Date;
  createdBy: string;
  state: PlanState;
  supersededBy: string | null;
  /** Only an approval lets the period's run go on. */
  runNeedsApproval: boolean;
  /** These are null for a plan from before summaries were stored. */
  summarizedAt: Date | null;
  inAll: Sum | null;
  toRefund: Sum | null;
  /** Since it was summarized, some plan has been approved, or its own run stopped or resumed. */
  isStale: boolean;
}

export interface ShownPlan extends ListedPlan {
  summary: PlanSummary | null;
}

/** Newest first. Like `showPlan`, it reads no bills, and asks nothing of Stripe. */
export function listPlans(
  options: PageOptions & CallOptions & { state?: PlanState },
): Promise<Page<ListedPlan>> {
  const { limit = DEFAULT_PAGE_SIZE } = options;
  return withConnections(['database'], options, async ({ database }) =>
    pageFrom(await findPlans(database, options, limit + 1), limit, ({ id }) => id),
  );
}

export function showPlan(id: string, options: CallOptions): Promise<ShownPlan> {
  return withConnections(['database'], options, async ({ database }) => {
    const [plan] = await findPlans(database, { id }, 1);
    if (!plan) throw await missingPlan(database, id);
    const { rows } = await database.query<{ summary: PlanSummary }>(
      'SELECT summary FROM billonce.plan_summaries WHERE plan_id = $1',
      [id],
    );
    const summary = rows[0] ? { ...rows[0].summary, createdAt: plan.createdAt } : null;
    return { ...plan, summary };
  });
}

export async function findPlans(
  database: Queryable,
  { id, state, after }: { id?: string; state?: PlanState; after?: string },
  limit: number,
): Promise<ListedPlan[]> {
  const { rows } = await database.query<ListedPlan>(
    `WITH approvals AS MATERIALIZED (
       SELECT plan_id, at FROM billonce.run_events WHERE action = 'approved'
     ), listed AS (
       SELECT plans.*, summary, summarized_at, runs.id AS run_id,
         plans.id IN (SELECT plan_id FROM approvals) AS is_approved,
         coalesce(needs_approval OR runs.state IN ('cancelled', 'revoked'), false) AS run_needs_approval,
         coalesce(superseded_by,
           CASE WHEN summary IS NULL AND plans.id <> ALL (SELECT plan_id FROM approvals WHERE plan_id IS NOT NULL)
             THEN billonce.superseded_by(plans) END, (
           SELECT id FROM billonce.plans AS later
           WHERE (series, period, digest) = (plans.series, plans.period, plans.digest)
             AND created_at > plans.created_at AND pruned_at IS NULL
           ORDER BY created_at DESC LIMIT 1)) AS later
       FROM billonce.plans LEFT JOIN billonce.plan_summaries ON plan_id = plans.id
       LEFT JOIN billonce.runs USING (series, period)
       WHERE pruned_at IS NULL AND ($1::text IS NULL OR plans.id = $1) AND ($3::text IS NULL
         OR (plans.created_at, plans.id) < (SELECT created_at, id FROM billonce.plans WHERE id = $3))
     )
     SELECT id, series, period, source, created_at AS "createdAt", created_by AS "createdBy", state,
       later AS "supersededBy", run_needs_approval AS "runNeedsApproval", summarized_at AS "summarizedAt",
       summary -> 'inAll' AS "inAll", summary -> 'toRefund' AS "toRefund",
       summarized_at IS NULL OR summarized_at < (SELECT coalesce(max(at), '-infinity') FROM approvals)
         OR EXISTS (SELECT FROM billonce.run_events
           WHERE run_id = listed.run_id AND at > summarized_at AND action <> 'finished')
         AS "isStale"
     FROM listed, LATERAL (SELECT CASE
       WHEN is_approved AND billonce.was_undone(id) THEN 'undone'
       WHEN is_approved THEN 'approved'
       WHEN rejected_by IS NOT NULL THEN 'rejected'
       WHEN later IS NOT NULL THEN 'superseded'
       WHEN summary IS NULL AND (
         SELECT customer FROM billonce.plan_customers WHERE plan_id = id ORDER BY customer LIMIT 1) IS NULL
         THEN 'outdated'
       WHEN run_needs_approval THEN 'waiting'
       WHEN summary @> '{"changesBills": false, "droppedRefunds": {"bills": 0}}' OR EXISTS (
         SELECT FROM approvals JOIN billonce.plans AS twin ON twin.id = plan_id
         WHERE (series, period, digest) = (listed.series, listed.period, listed.digest)
           AND at > listed.created_at) THEN 'needless'
       ELSE 'waiting' END) AS plan (state)
     WHERE $2::text IS NULL OR state = $2 ORDER BY created_at DESC, id DESC LIMIT $4`,
    [id, state, after, limit],
  );
  return rows;
}
