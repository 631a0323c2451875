import { isDeepStrictEqual } from 'node:util';
import type { Client, ScheduleDescription, ScheduleOptions } from '@temporalio/client';
import { SECOND_MS } from '../platform/duration.js';
import { withSearchAttributes } from '../runs/workflow.js';

/** A Temporal Schedule, in the form in which the server describes it, so that the two compare. */
export type TemporalSchedule = Pick<
  ScheduleDescription,
  'scheduleId' | 'spec' | 'action' | 'policies' | 'state'
>;

const DEADLINE_MS = 30 * SECOND_MS;
const DECODING_ERRORS = ['ValueError', 'SyntaxError', 'PayloadConverterError'];

/** `unreadable`: someone has stored in it what the SDK cannot decode. */
export async function describeTemporalSchedule(
  client: Client,
  scheduleId: string,
): Promise<ScheduleDescription | 'missing' | 'unreadable'> {
  try {
    return await inTime(client, () => client.schedule.getHandle(scheduleId).describe());
  } catch (error) {
    if (isNamed(error, 'ScheduleNotFoundError')) return 'missing';
    if (isNamed(error, ...DECODING_ERRORS)) return 'unreadable';
    throw error;
  }
}

/** Creates the Schedule, or puts it right. `found` spares a second read of it. */
export async function putTemporalSchedule(
  client: Client,
  wanted: TemporalSchedule,
  found?: Awaited<ReturnType<typeof describeTemporalSchedule>>,
): Promise<void> {
  found ??= await describeTemporalSchedule(client, wanted.scheduleId);
  if (typeof found === 'object') {
    if (isDeepStrictEqual(behaviourOf(found), behaviourOf(wanted))) return;
    const handle = client.schedule.getHandle(wanted.scheduleId);
    return inTime(client, () => handle.update(() => wanted));
  }
  if (found === 'unreadable') await deleteTemporalSchedule(client, wanted.scheduleId);
  await withSearchAttributes(client, () =>
    inTime(client, () => client.schedule.create(wanted satisfies ScheduleOptions)),
  ).catch((error: unknown) => {
    // Another worker was first.
    if (!isNamed(error, 'ScheduleAlreadyRunning')) throw error;
  });
}

export async function deleteTemporalSchedule(client: Client, scheduleId: string): Promise<void> {
  await inTime(client, () => client.schedule.getHandle(scheduleId).delete()).catch(
    (error: unknown) => {
      if (!isNamed(error, 'ScheduleNotFoundError')) throw error;
    },
  );
}

/** By name, because importing the classes would load the SDK for commands that never call it. */
export function isNamed(error: unknown, ...names: string[]): boolean {
  return error instanceof Error && names.includes(error.name);
}

export function inTime<Result>(client: Client, call: () => Promise<Result>): Promise<Result> {
  return client.withDeadline(Date.now() + DEADLINE_MS, call);
}

/** All that decides when and what it starts. Absent, zero and empty values count as the same. */
function behaviourOf({ spec, action, policies, state }: TemporalSchedule): unknown {
  const { workflowType, workflowId, taskQueue, args } = action;
  const timeouts = action.workflowExecutionTimeout ?? action.workflowRunTimeout;
  const { paused, remainingActions } = state;
  const behaviour = {
    spec,
    policies,
    action: { workflowType, workflowId, taskQueue, args, timeouts },
    state: { paused, isLimited: remainingActions !== undefined },
  };
  return JSON.parse(JSON.stringify(behaviour), (_, value: unknown) =>
    !value || isDeepStrictEqual(value, []) ? undefined : value,
  );
}
