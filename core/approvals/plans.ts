import { z } from 'zod';
import {
  type ActorOptions,
  type CallOptions,
  REASON,
  checkOptions,
  checkRequired,
} from '../call.js';
import { withConnections } from '../connections.js';
import { hasRole } from '../domain/roles.js';
import type { RunName } from '../domain/run.js';
import { lockRun } from '../ledger/runs.js';
import { missingPlan, refuseIfPruned } from '../plans/missing-plan.js';
import { forgetLayout } from '../plans/series-layouts.js';
import { type Queryable, inTransaction } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { recordAct } from '../users/audit-events.js';
import { withAuthority } from '../users/authority.js';
import { refusalToApprovePlan } from './second-person.js';

export interface PlanApproval extends RunName {
  /** The users who may not approve it under the two-person rule. */
  makers: string[];
  /** Of its latest approval. */
  approvedBy: string | null;
  approvedAt: Date | null;
  rejectedBy: string | null;
  rejectedAt: Date | null;
  rejectionReason: string | null;
  /** Why the caller may not approve it. It says nothing of a plan that is stale or superseded. */
  obstacle: string | null;
}

export interface RejectOptions extends ActorOptions, CallOptions {
  reason: string;
}

export function planApproval(planId: string, options: CallOptions = {}): Promise<PlanApproval> {
  checkOptions(options, {});
  return withConnections(['database'], options, async ({ database }, user) => {
    const approval = await approvalOf(database, planId);
    if (user && !hasRole(user, 'approver'))
      return { ...approval, obstacle: 'Only an approver may approve it.' };
    const refusal = await refusalToApprovePlan(database, planId, user?.email ?? '');
    return { ...approval, obstacle: refusal?.message ?? null };
  });
}

export function rejectPlan(planId: string, options: RejectOptions): Promise<void> {
  checkRequired({ ...options, planId }, { planId: z.string(), reason: REASON });
  checkOptions(options, { actor: z.string(), reason: REASON });
  return withAuthority('approver', ['database'], options, ({ database }, caller) =>
    inTransaction(database, async (transaction) => {
      // An approval holds this lock, so the second reading sees it.
      await lockRun(transaction, await approvalOf(transaction, planId));
      const { approvedBy, rejectedBy, series, period } = await approvalOf(transaction, planId);
      // Pruning passes over a locked plan.
      await transaction.query('SELECT FROM billonce.plans WHERE id = $1 FOR NO KEY UPDATE', [
        planId,
      ]);
      await refuseIfPruned(transaction, planId);
      if (approvedBy !== null) {
        throw new Refusal(
          `${approvedBy} has already approved this plan. To stop its bills, pause or cancel the run.`,
        );
      }
      if (rejectedBy !== null) throw new Refusal(`${rejectedBy} has already rejected this plan.`);
      // Plans of the same rows do not supersede each other, so the earlier ones go too.
      await transaction.query(
        `WITH rejected AS (
           UPDATE billonce.plans SET rejected_by = $2, rejected_at = now(), rejection_reason = $3
           FROM billonce.plans AS named
           WHERE named.id = $1 AND plans.created_at <= named.created_at AND plans.rejected_by IS NULL
             AND (plans.series, plans.period, plans.digest) = (named.series, named.period, named.digest)
             AND NOT EXISTS (SELECT FROM billonce.run_events WHERE plan_id = plans.id)
           RETURNING plans.id)
         UPDATE billonce.scheduled_plans
         SET outcome = 'refused', reason = $2 || ' rejected its plan: ' || $3, recorded_at = now()
         WHERE plan_id IN (SELECT id FROM rejected) AND outcome = 'waiting'`,
        [planId, caller.actor, options.reason],
      );
      await forgetLayout(transaction, series);
      await recordAct(transaction, caller, 'plan rejected', { subject: planId, series, period });
    }),
  );
}

async function approvalOf(
  database: Queryable,
  planId: string,
): Promise<Omit<PlanApproval, 'obstacle'>> {
  const { rows } = await database.query<PlanApproval>(
    `SELECT series, period, makers, actor AS "approvedBy", at AS "approvedAt", rejected_by AS "rejectedBy",
       rejected_at AS "rejectedAt", rejection_reason AS "rejectionReason"
     FROM billonce.plans LEFT JOIN billonce.run_events ON plan_id = plans.id AND action = 'approved'
     WHERE plans.id = $1 ORDER BY at DESC LIMIT 1`,
    [planId],
  );
  if (rows[0]) return rows[0];
  throw await missingPlan(database, planId);
}
