import { randomUUID } from 'node:crypto';
import type {
  CalendarSpecDescription,
  DayOfWeek,
  Month,
  Range,
  WorkflowOptions,
} from '@temporalio/client';
import { SEARCH_ATTRIBUTES } from '../../workflows/messages.js';
import type { scheduledBilling } from '../../workflows/scheduled-billing.js';
import type { Connections } from '../connections.js';
import { LAST_DAY, WEEKDAYS } from '../domain/option-values.js';
import type { RunName } from '../domain/run.js';
import { DAY_MS } from '../platform/duration.js';
import { withSearchAttributes } from '../runs/workflow.js';
import { type FiringRule, firingRules } from './calendar.js';
import type { Claim } from './periods.js';
import type { Schedule } from './schedule.js';
import { type TemporalSchedule, inTime, isNamed } from './temporal-schedule.js';

export const FIRING_WORKFLOW = 'scheduledBilling';

const MONTH_NAMES = new Intl.DateTimeFormat('en', { month: 'long', timeZone: 'UTC' });

export function scheduleIdOf({ settings }: Connections, series: string): string {
  return `${settings.BILLONCE_TASK_QUEUE}:${series}:schedule`;
}

/** The series of this installation that have a Schedule in Temporal. */
export async function seriesInTemporal(connections: Connections): Promise<string[]> {
  const client = await connections.temporal();
  return inTime(client, async () => {
    const found: string[] = [];
    for await (const { scheduleId } of client.schedule.list()) {
      const series = scheduleId.split(':').at(-2) ?? '';
      if (scheduleId === scheduleIdOf(connections, series)) found.push(series);
    }
    return found;
  });
}

/** The timer that fires at a schedule's billing times. It is told nothing of the source. */
export function timerOf(
  connections: Connections,
  { series, timing }: Schedule,
  paused: boolean,
): TemporalSchedule {
  const scheduleId = scheduleIdOf(connections, series);
  return {
    scheduleId,
    spec: { calendars: firingRules(timing).map(calendarOf), timezone: timing.timeZone },
    // The ledger lets one firing a period through, so Temporal need hold none back.
    policies: { overlap: 'ALLOW_ALL', catchupWindow: 365 * DAY_MS, pauseOnFailure: false },
    action: {
      type: 'startWorkflow',
      workflowType: FIRING_WORKFLOW,
      workflowId: scheduleId,
      args: [{ series, timing }],
      ...firingOptions(connections, series),
    },
    state: { paused },
  };
}

export function newClaim(connections: Connections, { series, period }: RunName): Claim {
  const claimedBy = `${scheduleIdOf(connections, series)}-${period}-${randomUUID()}`;
  return { series, period, claimedBy };
}

/** Starts the workflow that a claim names, unless it is open already. */
export async function startFiring(
  connections: Connections,
  { series, timing }: Schedule,
  { period, claimedBy }: Claim,
): Promise<void> {
  const client = await connections.temporal();
  const start = (): Promise<unknown> =>
    client.workflow.start<typeof scheduledBilling>(FIRING_WORKFLOW, {
      workflowId: claimedBy,
      args: [{ series, timing }, { period }],
      ...firingOptions(connections, series),
    });
  await withSearchAttributes(client, () => inTime(client, start)).catch((error: unknown) => {
    if (!isNamed(error, 'WorkflowExecutionAlreadyStartedError')) throw error;
  });
}

export async function isFiringOpen(connections: Connections, workflowId: string): Promise<boolean> {
  const client = await connections.temporal();
  try {
    const { status } = await inTime(client, () => client.workflow.getHandle(workflowId).describe());
    return status.name === 'RUNNING';
  } catch (error) {
    if (isNamed(error, 'WorkflowNotFoundError')) return false;
    throw error;
  }
}

function calendarOf({ months, day, weekday, hour, minute }: FiringRule): CalendarSpecDescription {
  const only = <Unit>(unit: Unit): Range<Unit> => ({ start: unit, end: unit, step: 1 });
  const nameOf = (month: number): Month =>
    MONTH_NAMES.format(Date.UTC(2000, month - 1)).toUpperCase() as Month;
  const dayName = weekday && (WEEKDAYS[weekday - 1]?.toUpperCase() as DayOfWeek);
  return {
    year: [],
    month: months?.map(nameOf).map(only) ?? [{ start: 'JANUARY', end: 'DECEMBER', step: 1 }],
    dayOfMonth: [day ? only(day) : { start: 1, end: LAST_DAY, step: 1 }],
    dayOfWeek: [dayName ? only(dayName) : { start: 'SUNDAY', end: 'SATURDAY', step: 1 }],
    hour: [only(hour)],
    minute: [only(minute)],
    second: [only(0)],
  };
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
