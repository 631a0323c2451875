import { defineSearchAttributeKey } from '@temporalio/common';
import { sleep, workflowInfo } from '@temporalio/workflow';
import type { MonthStep, Schedule, Trigger } from '../activities/schedules.js';
import { patiently } from './patient-activities.js';

const SCHEDULED_TIME = defineSearchAttributeKey('TemporalScheduledStartTime', 'DATETIME');

const FIRST_WAIT_MS = 5000;
const LONGEST_WAIT_MS = 30 * 60_000;
/** Of waiting for the source. Time without a worker does not count. */
const PATIENCE_MS = 3 * 24 * 60 * 60_000;

/**
 * One firing of a schedule. It plans the month, approves it if it may, and ends: collecting is left
 * to the period's own `monthlyBilling`, so one month never waits for another.
 */
export async function scheduledBilling(schedule: Schedule, trigger?: Trigger): Promise<MonthStep> {
  const period = trigger?.period ?? (await scheduledPeriod(schedule));
  if (period === undefined) return undefined;
  const { series, batched } = schedule;
  const claim = { series, period, claimedBy: workflowInfo().workflowId, triggered: !!trigger };
  if (!(await patiently.claimScheduledMonth(claim))) return undefined;

  const request = { schedule, claim, guards: trigger?.guards ?? {} };
  let step = await patiently.planScheduledMonth(request, false);
  for (let waitedMs = 0; step?.outcome === 'retrying';) {
    const waitMs = Math.min(FIRST_WAIT_MS + waitedMs, LONGEST_WAIT_MS);
    await sleep(waitMs);
    waitedMs += waitMs;
    step = await patiently.planScheduledMonth(request, waitedMs >= PATIENCE_MS);
  }

  if (step?.outcome !== 'planning' || !step.planId) return step;
  return patiently.approveScheduledMonth({ claim, planId: step.planId, batched });
}

/** Asks a worker, before a schedule is created. */
export function checkSchedule(schedule: Schedule): Promise<string[]> {
  return patiently.findScheduleObstacles(schedule);
}

async function scheduledPeriod({ timing }: Schedule): Promise<string | undefined> {
  const scheduledAt = workflowInfo().typedSearchAttributes.get(SCHEDULED_TIME);
  return scheduledAt && patiently.findScheduledPeriod(timing, scheduledAt.getTime());
}
