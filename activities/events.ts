import { heedNotices } from '../reconcile/events-heeded.js';
import { areEventsDue, readEvents } from '../reconcile/events.js';
import type { ActivityContext } from './context.js';

/** One pass of the poller. It is safe to run twice, or beside a timed-out copy of itself. */
export async function pollEvents(context: ActivityContext): Promise<void> {
  if (!(await areEventsDue(context))) return;
  await readEvents(context);
  await heedNotices(context);
}
