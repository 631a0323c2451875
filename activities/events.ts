import { BILLONCE, changeRunState, listRuns } from '../core/ledger/runs.js';
import { bugReason, isBug } from '../core/platform/bugs.js';
import { messageOf } from '../core/platform/errors.js';
import { processEvents } from '../core/reconciliation/process-events.js';
import { areEventsDue, readEvents } from '../core/reconciliation/read-events.js';
import { Blocked } from '../core/stripe/answer.js';
import type { ActivityContext } from './context.js';

/** One pass of the poller. It is safe to run twice, or beside a timed-out copy of itself. */
export async function pollEvents(context: ActivityContext): Promise<void> {
  try {
    if (!(await areEventsDue(context))) return;
    await readEvents(context);
    await processEvents(context);
  } catch (error) {
    // Open runs wait on these events, and no later pass would get further.
    if (error instanceof Blocked) await haltOpenRuns(context, messageOf(error));
    else if (isBug(error)) await haltOpenRuns(context, bugReason(error));
    throw error;
  }
}

async function haltOpenRuns({ database }: ActivityContext, reason: string): Promise<void> {
  for (const run of await listRuns(database)) {
    await changeRunState(database, run, 'halt', { actor: BILLONCE, reason });
  }
}
