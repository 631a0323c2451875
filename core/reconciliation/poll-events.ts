import type { WorkerContext } from '../context.js';
import { BILLONCE, changeRunState, listRuns } from '../ledger/runs.js';
import { bugReason, isBug } from '../platform/bugs.js';
import { messageOf } from '../platform/errors.js';
import { Blocked } from '../stripe/answer.js';
import { processEvents } from './process-events.js';
import { areEventsDue, readEvents } from './read-events.js';
import { searchNewCharges } from './search-stripe.js';

/** One pass of the poller. It is safe to run twice, or beside a timed-out copy of itself. */
export async function pollEvents(context: WorkerContext): Promise<void> {
  try {
    await searchNewCharges(context.database, context.gateway);
    if (!(await areEventsDue(context))) return;
    await readEvents(context);
    await processEvents(context);
  } catch (error) {
    // Open runs depend on these events, and every later pass would fail in the same way.
    if (error instanceof Blocked) await haltOpenRuns(context, messageOf(error));
    else if (isBug(error)) await haltOpenRuns(context, bugReason(error));
    throw error;
  }
}

async function haltOpenRuns({ database }: WorkerContext, reason: string): Promise<void> {
  for (const run of await listRuns(database)) {
    await changeRunState(database, run, 'halt', { actor: BILLONCE, reason });
  }
}
