import { DEFAULT_SERIES } from '../billing/run.js';
import { billingTimesBetween, localTime, nextBillingTimes } from '../billing/schedule-calendar.js';
import { planStanding } from '../ledger/approval.js';
import { listRuns } from '../ledger/runs.js';
import { type MonthOutcome, isApprovedSince, scheduledMonths } from '../ledger/scheduled-plans.js';
import type { Queryable } from '../platform/database.js';
import { runArguments } from './run-name.js';
import type { StoredSchedule } from './schedules.js';

export interface MonthStatus {
  period: string;
  /** `missed`: it fell due, and no firing has taken it up. */
  outcome: MonthOutcome | 'missed';
  planId: string | null;
  reason: string | null;
  /** The period has a run, whoever approved it. */
  hasRun: boolean;
  personNeeded: boolean;
  nextCommand: string | null;
}

export interface ScheduleStatus extends StoredSchedule {
  next: { period: string; at: string }[];
  /** Newest first. */
  months: MonthStatus[];
}

const TIMES_SHOWN = 3;

export function scheduleCommand(action: string, series: string): string {
  return `billonce schedule ${action}${series === DEFAULT_SERIES ? '' : ` --series ${series}`}`;
}

export async function scheduleStatus(
  database: Queryable,
  schedule: StoredSchedule,
  nowMs = Date.now(),
): Promise<ScheduleStatus> {
  const { series, timing, createdAt } = schedule;
  const recorded = await scheduledMonths(database, series);
  const runs = await listRuns(database, series);
  const missed = billingTimesBetween(timing, createdAt.getTime(), nowMs)
    .filter(({ period }) => ![...recorded, ...runs].some((known) => known.period === period))
    .map(({ period }) => ({
      period,
      outcome: 'missed' as const,
      planId: null,
      reason: 'no firing has taken it up: the schedule was paused, or no worker has run since',
    }));

  const months: MonthStatus[] = [];
  for (const { period, outcome, planId, reason } of [...recorded, ...missed]) {
    const hasRun = runs.some((run) => run.period === period);
    const waitingPlan = outcome === 'waiting' && planId && (await stillWaiting(database, planId));
    const isUnplanned = !hasRun && ['refused', 'missed', 'retrying'].includes(outcome);
    let nextCommand = hasRun ? `billonce status ${runArguments({ series, period })}` : null;
    if (isUnplanned) nextCommand = scheduleCommand(`trigger --period ${period}`, series);
    if (waitingPlan) {
      nextCommand = `billonce run --plan ${waitingPlan}${schedule.batched ? ' --batched' : ''}`;
    }
    const personNeeded = isUnplanned || !!waitingPlan;
    months.push({ period, outcome, planId, reason, hasRun, personNeeded, nextCommand });
  }
  return {
    ...schedule,
    next: nextBillingTimes(timing, nowMs, TIMES_SHOWN).map(({ period, dueMs }) => ({
      period,
      at: localTime(timing, dueMs),
    })),
    months: months.sort((one, other) => other.period.localeCompare(one.period)),
  };
}

/** The plan that is left to approve: this one, or the one that has superseded it. */
async function stillWaiting(database: Queryable, planId: string): Promise<string | undefined> {
  if (await isApprovedSince(database, planId)) return undefined;
  return (await planStanding(database, planId))?.supersededBy ?? planId;
}
