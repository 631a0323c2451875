import type { ScheduleOptions } from '@temporalio/client';
import { HOUR_MS, SECOND_MS } from '../platform/duration.js';
import type { Settings } from '../platform/settings.js';
import type { Connections } from './connections.js';

export function pollerId({ BILLONCE_TASK_QUEUE: taskQueue }: Settings): string {
  return `${taskQueue}:follow-stripe`;
}

/** Creates the ledger's one Schedule for reading Stripe's events, or brings its interval up to date. */
export async function ensurePoller(connections: Connections): Promise<void> {
  const { settings } = connections;
  const { schedule } = await connections.temporal();
  const scheduleId = pollerId(settings);
  // Temporal counts whole seconds.
  const everyMs = Math.ceil(settings.BILLONCE_POLL_INTERVAL / SECOND_MS) * SECOND_MS;
  const options = {
    spec: { intervals: [{ every: everyMs }] },
    action: {
      type: 'startWorkflow',
      workflowType: 'followStripe',
      workflowId: scheduleId,
      taskQueue: settings.BILLONCE_TASK_QUEUE,
    },
    // One pass reads all that is new, so those that were missed are not made up.
    policies: { overlap: 'SKIP', catchupWindow: '10 seconds' },
  } satisfies Partial<ScheduleOptions>;

  try {
    await schedule.create({ scheduleId, ...options });
  } catch (error) {
    if (!(error instanceof Error) || error.name !== 'ScheduleAlreadyRunning') throw error;
    const handle = schedule.getHandle(scheduleId);
    const { spec } = await handle.describe();
    if (spec.intervals?.[0]?.every === everyMs) return;
    await handle.update(({ state }) => ({ ...options, state }));
  }
}

/** Creates the Schedule again whenever Temporal has lost it, until the timer is cleared. */
export function keepPoller(
  connections: Connections,
  onTrouble: (error: unknown) => void,
): NodeJS.Timeout {
  const check = (): void => void ensurePoller(connections).catch(onTrouble);
  return setInterval(check, Math.min(connections.settings.BILLONCE_POLL_INTERVAL, HOUR_MS));
}
