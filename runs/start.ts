import pRetry from 'p-retry';
import { LOOK_ALIKE_DAYS } from '../billing/listed-payment.js';
import type { RunName } from '../billing/run.js';
import { approvePlan } from '../intake/approve.js';
import { searchStripe } from '../intake/search-stripe.js';
import { actor } from '../platform/actor.js';
import { DAY_MS } from '../platform/duration.js';
import { type Connections, checkAccount } from './connections.js';
import { ensureSearchAttributes } from './search-attributes.js';
import { wakeRun } from './workflow.js';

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
}

/** Approves a plan and starts its run, or adds it to the run that the period already has. */
export async function startRun(
  connections: Connections,
  planId: string,
  { batched, allowDeclines = false, actor: approver = actor() }: ApprovalOptions = {},
): Promise<RunName> {
  const { settings } = connections;
  await checkAccount(connections);
  // First, so that a Temporal that cannot start the run leaves nothing half approved.
  const temporal = await connections.temporal();
  await ensureSearchAttributes(temporal);
  // So that the approval knows of payments that other tools have made since the plan was.
  const lookAlikeSinceMs = Date.now() - LOOK_ALIKE_DAYS * DAY_MS;
  await searchStripe(connections.database, await connections.gateway(), lookAlikeSinceMs);
  const name = await approvePlan(connections, {
    planId,
    actor: approver,
    batched,
    watchDeclines: !allowDeclines,
    retryGapsMs: settings.BILLONCE_RETRY_SCHEDULE,
    collectUntil: new Date(Date.now() + settings.BILLONCE_COLLECTION_WINDOW),
  });
  await pRetry(() => wakeRun(temporal, settings, name), { retries: 3 });
  return name;
}
