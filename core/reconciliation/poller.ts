import type { Connections } from '../connections.js';
import { SECOND_MS } from '../platform/duration.js';
import type { Settings } from '../platform/settings.js';
import { putTemporalSchedule } from '../schedules/temporal-schedule.js';

export function pollerId({ BILLONCE_TASK_QUEUE: taskQueue }: Settings): string {
  return `${taskQueue}:follow-stripe`;
}

/** Creates the ledger's one Schedule for reading Stripe's events, or undoes any change to it. */
export async function ensurePoller(connections: Connections): Promise<void> {
  const { settings } = connections;
  const scheduleId = pollerId(settings);
  // Temporal counts whole seconds.
  const every = Math.ceil(settings.BILLONCE_POLL_INTERVAL / SECOND_MS) * SECOND_MS;
  await putTemporalSchedule(await connections.temporal(), {
    scheduleId,
    spec: { intervals: [{ every, offset: 0 }] },
    action: {
      type: 'startWorkflow',
      workflowType: 'followStripe',
      workflowId: scheduleId,
      taskQueue: settings.BILLONCE_TASK_QUEUE,
    },
    // One pass reads all that is new, so those that were missed are not made up.
    policies: { overlap: 'SKIP', catchupWindow: 10 * SECOND_MS, pauseOnFailure: false },
    state: { paused: false },
  });
}
