import { defineSearchAttributeKey } from '@temporalio/common';
import { sleep, workflowInfo } from '@temporalio/workflow';
import type { PeriodStep, Schedule, Timing } from '../activities/index.js';
import { activities } from './activities.js';

const SCHEDULED_TIME = defineSearchAttributeKey('TemporalScheduledStartTime', 'DATETIME');

const FIRST_WAIT_MS = 5000;
const LONGEST_WAIT_MS = 30 * 60_000;

/**
 * One firing of a schedule. It plans the period, approves it if it may, and ends: collecting is left
 * to the period's own `monthlyBilling`, so one period never waits for another. Its input only
 * proposes a period. The ledger says whether that is due, what is read, and when to give up.
 */
export async function scheduledBilling(
  { series, timing }: Pick<Schedule, 'series' | 'timing'>,
  given?: { period: string },
): Promise<PeriodStep> {
  const period = given?.period ?? (await scheduledPeriod(timing));
  if (period === undefined) return undefined;
  const claim = { series, period, claimedBy: workflowInfo().workflowId };
  if (!(await activities.claimScheduledMonth(claim))) return undefined;

  let step = await activities.planScheduledMonth({ claim });
  for (let waitedMs = 0; step?.outcome === 'retrying';) {
    const waitMs = Math.min(FIRST_WAIT_MS + waitedMs, LONGEST_WAIT_MS);
    await sleep(waitMs);
    waitedMs += waitMs;
    step = await activities.planScheduledMonth({ claim });
  }

  if (step?.outcome !== 'planning' || !step.planId) return step;
  return activities.approveScheduledMonth({ claim });
}

/** Has a worker answer a check that `schedule create` has put in the ledger. */
export function checkSchedule(checkId: string): Promise<void> {
  return activities.findScheduleObstacles(checkId);
}

async function scheduledPeriod(timing: Timing): Promise<string | undefined> {
  const scheduledAt = workflowInfo().typedSearchAttributes.get(SCHEDULED_TIME);
  return scheduledAt && activities.findScheduledPeriod(timing, scheduledAt.getTime());
}
