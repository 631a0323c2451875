import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  MONTHS,
  type ScheduleHandle,
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  WorkflowNotFoundError,
  type WorkflowOptions,
} from '@temporalio/client';
import type { Trigger } from '../activities/schedules.js';
import { earliestFiringMs, firingRules } from '../billing/schedule-calendar.js';
import type { Schedule } from '../intake/scheduling/schedule.js';
import { abandonMonths, scheduledMonths } from '../ledger/scheduled-plans.js';
import { actor } from '../platform/actor.js';
import { Refusal } from '../platform/errors.js';
import { SEARCH_ATTRIBUTES } from '../workflows/messages.js';
import type { scheduledBilling } from '../workflows/scheduled-billing.js';
import { type Connections, required } from './connections.js';
import { withSearchAttributes } from './workflow.js';

export interface StoredSchedule extends Schedule {
  paused: boolean;
  createdAt: Date;
}

const WORKFLOW = 'scheduledBilling';
const POLL_MS = 500;

export function scheduleIdOf({ settings }: Connections, series: string): string {
  return `${settings.BILLONCE_TASK_QUEUE}:${series}:schedule`;
}

export async function createSchedule(connections: Connections, schedule: Schedule): Promise<void> {
  const { series, timing, ceiling } = schedule;
  const client = await connections.temporal();
  const scheduleId = scheduleIdOf(connections, series);
  const startMs = earliestFiringMs(timing, Date.now());
  const calendars = firingRules(timing).map(({ months, day, hour, minute }) => ({
    month: MONTHS.filter((_, index) => months.includes(index + 1)),
    dayOfMonth: day,
    hour,
    minute,
  }));
  await withSearchAttributes(client, () =>
    client.schedule.create({
      scheduleId,
      spec: {
        calendars,
        timezone: timing.timeZone,
        startAt: startMs === undefined ? undefined : new Date(startMs),
      },
      // The ledger lets one firing a month through, so Temporal need hold none back.
      policies: { overlap: 'ALLOW_ALL', catchupWindow: '365 days' },
      action: {
        type: 'startWorkflow',
        workflowType: WORKFLOW,
        workflowId: scheduleId,
        args: [schedule],
        ...firingOptions(connections, series),
      },
    }),
  ).catch((error: unknown) => {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    throw new Refusal(
      `The series ${series} has a schedule already. To change it, delete it and create it again.`,
    );
  });
  if (ceiling === undefined) return;
  // Second, so that a refused create never changes the ceiling of the schedule that stands.
  await connections.vault.putCeiling(series, { caps: ceiling }).catch(async (error: unknown) => {
    await client.schedule.getHandle(scheduleId).delete();
    throw error;
  });
}

export async function requireSchedule(
  connections: Connections,
  series: string,
): Promise<StoredSchedule> {
  const schedule = await findSchedule(connections, series);
  if (schedule) return schedule;
  throw new Refusal(`The series ${series} has no schedule. See \`billonce schedule list\`.`);
}

export async function listSchedules(connections: Connections): Promise<StoredSchedule[]> {
  const schedules: StoredSchedule[] = [];
  for await (const { scheduleId } of (await connections.temporal()).schedule.list()) {
    const series = scheduleId.split(':').at(-2) ?? '';
    if (scheduleId !== scheduleIdOf(connections, series)) continue;
    const schedule = await findSchedule(connections, series);
    if (schedule) schedules.push(schedule);
  }
  return schedules.sort((one, other) => one.series.localeCompare(other.series));
}

export async function pauseSchedule(connections: Connections, series: string): Promise<void> {
  await requireSchedule(connections, series);
  await (await handleOf(connections, series)).pause(`Paused by ${actor()}`);
  await endFirings(connections, series, `${actor()} paused the schedule`);
}

export async function resumeSchedule(connections: Connections, series: string): Promise<void> {
  await requireSchedule(connections, series);
  await (await handleOf(connections, series)).unpause(`Resumed by ${actor()}`);
}

export async function deleteSchedule(connections: Connections, series: string): Promise<void> {
  const { ceiling } = await requireSchedule(connections, series);
  if (ceiling) {
    required(connections.settings, 'BILLONCE_VAULT_TOKEN');
    // First, so that a delete that fails half way leaves a worker no authority.
    await connections.vault.deleteCeiling(series);
  }
  await (await handleOf(connections, series)).delete();
  await endFirings(connections, series, `${actor()} deleted the schedule`);
}

/** Fires for one period, and returns once that has an outcome or has met a fault. */
export async function triggerSchedule(
  connections: Connections,
  { series, timing, source, options, batched, ceiling }: Schedule,
  trigger: Trigger,
): Promise<void> {
  const client = await connections.temporal();
  const workflowId = `${scheduleIdOf(connections, series)}-${trigger.period}-${randomUUID()}`;
  const firing = await client.workflow.start<typeof scheduledBilling>(WORKFLOW, {
    workflowId,
    args: [{ series, timing, source, options, batched, ceiling }, trigger],
    ...firingOptions(connections, series),
  });
  do {
    await sleep(POLL_MS);
    const months = await scheduledMonths(connections.database, series);
    const month = months.find(({ claimedBy }) => claimedBy === workflowId);
    if (month && month.outcome !== 'planning') return;
  } while ((await firing.describe()).status.name === 'RUNNING');
}

async function findSchedule(
  connections: Connections,
  series: string,
): Promise<StoredSchedule | undefined> {
  try {
    const { action, state, info } = await (await handleOf(connections, series)).describe();
    if (action.workflowType !== WORKFLOW) return undefined;
    return { ...(action.args?.[0] as Schedule), paused: state.paused, createdAt: info.createdAt };
  } catch (error) {
    if (error instanceof ScheduleNotFoundError) return undefined;
    throw error;
  }
}

/** Firings that wait for their source, or for a worker, would otherwise bill the month later. */
async function endFirings(connections: Connections, series: string, why: string): Promise<void> {
  const { database } = connections;
  const client = await connections.temporal();
  const query = `WorkflowType = '${WORKFLOW}' AND ExecutionStatus = 'Running'`;
  // These lose their claim instead, and end by themselves: one may have a run left to wake.
  const claimants = (await scheduledMonths(database, series)).map(({ claimedBy }) => claimedBy);
  for await (const { workflowId } of client.workflow.list({ query })) {
    const isOurs = workflowId.startsWith(scheduleIdOf(connections, series));
    if (!isOurs || claimants.includes(workflowId)) continue;
    await client.workflow
      .getHandle(workflowId)
      .terminate(why)
      .catch((error: unknown) => {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      });
  }
  await abandonMonths(database, series, `${why} before the month was billed`);
}

async function handleOf(connections: Connections, series: string): Promise<ScheduleHandle> {
  return (await connections.temporal()).schedule.getHandle(scheduleIdOf(connections, series));
}

function firingOptions(
  { settings }: Connections,
  series: string,
): Pick<WorkflowOptions, 'taskQueue' | 'typedSearchAttributes'> {
  return {
    taskQueue: settings.BILLONCE_TASK_QUEUE,
    typedSearchAttributes: [{ key: SEARCH_ATTRIBUTES.series, value: series }],
  };
}
