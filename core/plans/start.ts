import pRetry from 'p-retry';
import { z } from 'zod';
import { type CallOptions, checkOptions } from '../call.js';
import { type Connections, EVERY_SERVICE, checkAccount } from '../connections.js';
import { DUPLICATE_WINDOW_DAYS } from '../domain/listed-payment.js';
import type { RunName } from '../domain/run.js';
import { actor } from '../platform/actor.js';
import { DAY_MS } from '../platform/duration.js';
import { searchStripe } from '../reconciliation/search-stripe.js';
import { ensureSearchAttributes } from '../runs/search-attributes.js';
import { wakeRefunds, wakeRun, workflowLink } from '../runs/workflow.js';
import { approvalTerms } from '../series/settings.js';
import { withAuthority } from '../users/authority.js';
import { approveAdjustments } from './adjustments.js';
import { runsToWake } from './approval-queries.js';
import { approvePlan, requireCurrentPlan } from './approve.js';
import { STAKES } from './as-shown.js';
import type { Stakes } from './plan-summary.js';

export interface StartOptions extends ApprovalOptions, CallOptions {}

export async function start(
  planId: string,
  options: StartOptions = {},
): Promise<RunName & { temporalUiUrl?: string }> {
  checkOptions(options, {
    batched: z.boolean(),
    allowDeclines: z.boolean(),
    actor: z.string(),
    shown: STAKES,
  });
  return withAuthority('approver', EVERY_SERVICE, options, async (connections, caller) => {
    const run = await startRun(connections, planId, { ...options, actor: caller.actor });
    return { ...run, temporalUiUrl: workflowLink(connections.settings, run) };
  });
}

export interface ApprovalOptions {
  /**
   * Runs a page of bills inside one activity, and gives a child only to a bill that meets a fault.
   * Left out, a run that has begun stays as it is.
   */
  batched?: boolean;
  /** Goes on through a spike in declines, where the run would otherwise pause itself. */
  allowDeclines?: boolean;
  /** Who approves, for the record. By default, the system's user and host. */
  actor?: string;
  /** The plan as the approver saw it. If its money has changed since, it is refused as stale. */
  shown?: Stakes;
}

/** Approves a plan and starts its run, or adds it to the run that the period already has. */
export async function startRun(
  connections: Connections,
  planId: string,
  { batched, shown, allowDeclines = false, actor: approver = actor() }: ApprovalOptions = {},
): Promise<RunName> {
  const { settings } = connections;
  await checkAccount(connections);
  // First, so that a Temporal that cannot start the run leaves nothing half approved.
  const temporal = await connections.temporal();
  await ensureSearchAttributes(temporal);
  // Other tools may have charged these customers since the plan was made.
  const duplicatesSinceMs = Date.now() - DUPLICATE_WINDOW_DAYS * DAY_MS;
  await searchStripe(connections.database, await connections.gateway(), duplicatesSinceMs);
  const name = await approvePlan(connections, {
    planId,
    actor: approver,
    batched,
    shown,
    watchDeclines: !allowDeclines,
    ...(await approvalTerms(connections, await requireCurrentPlan(connections.database, planId))),
  });
  await pRetry(() => wakeRun(temporal, settings, name), { retries: 3 });
  for (const run of await runsToWake(connections.database, planId)) {
    await pRetry(() => wakeRun(temporal, settings, run), { retries: 3 });
  }
  for (const run of await approveAdjustments(connections, planId, { actor: approver })) {
    await pRetry(() => wakeRefunds(temporal, settings, run), { retries: 3 });
  }
  return name;
}
