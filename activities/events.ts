import { processEvents } from '../core/reconciliation/process-events.js';
import { areEventsDue, readEvents } from '../core/reconciliation/read-events.js';
import type { ActivityContext } from './context.js';

/** One pass of the poller. It is safe to run twice, or beside a timed-out copy of itself. */
export async function pollEvents(context: ActivityContext): Promise<void> {
  if (!(await areEventsDue(context))) return;
  await readEvents(context);
  await processEvents(context);
}
