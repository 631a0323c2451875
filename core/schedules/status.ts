import { periodLength } from '../domain/period.js';
import { listRuns } from '../ledger/runs.js';
import { planStatus } from '../plans/approval-queries.js';
import type { Queryable } from '../platform/database.js';
import { DAY_MS, HOUR_MS } from '../platform/duration.js';
import { runArguments, scheduleCommand } from '../runs/run-name.js';
import {
  billingTimesBetween,
  lastBillingTime,
  lengthOf,
  localTime,
  nextBillingTimes,
} from './calendar.js';
import {
  type PeriodOutcome,
  type ScheduledPeriod,
  isApprovedSince,
  scheduledPeriods,
} from './periods.js';
import { listSchedules } from './queries.js';
import type { StoredSchedule } from './schedule.js';

export interface PeriodStatus {
  period: string;
  /** `missed`: it fell due, and no firing has taken it up. */
  outcome: PeriodOutcome | 'missed';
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
  periods: PeriodStatus[];
  /** The same as `periods`, under its name in 0.1.0. */
  months: PeriodStatus[];
}

const TIMES_SHOWN = 3;
/** A firing that has been planning for longer may never finish. */
const PLANNING_LIMIT_MS = HOUR_MS;
/** The shortest month. */
const ALARM_MS = 28 * DAY_MS;

/** The latest period, and any other that fell due in the last four weeks. */
export function isRecent({ timing }: StoredSchedule, period: string, nowMs = Date.now()): boolean {
  return (
    period >= lastBillingTime(timing, nowMs).period ||
    period > lastBillingTime(timing, nowMs - ALARM_MS).period
  );
}

async function scheduleStatuses(database: Queryable): Promise<ScheduleStatus[]> {
  const statuses: ScheduleStatus[] = [];
  for (const schedule of await listSchedules(database)) {
    statuses.push(await scheduleStatus(database, schedule));
  }
  return statuses;
}

/** Every schedule's periods that will not be billed, or not yet, unless an operator acts. */
export async function periodsNeedingOperator(
  database: Queryable,
): Promise<(PeriodStatus & { series: string })[]> {
  return (await scheduleStatuses(database)).flatMap(({ series, periods }) =>
    periods.filter(({ personNeeded }) => personNeeded).map((each) => ({ series, ...each })),
  );
}

export async function scheduleStatus(
  database: Queryable,
  schedule: StoredSchedule,
  nowMs = Date.now(),
): Promise<ScheduleStatus> {
  const { series, timing, createdAt } = schedule;
  // An earlier schedule of the series may have had another length, if it billed nothing.
  const recorded = (await scheduledPeriods(database, series))
    .filter(({ period }) => periodLength(period) === lengthOf(timing))
    .map((each) => flagIfOverdue(each, nowMs));
  const withRun = new Set((await listRuns(database, series)).map(({ period }) => period));
  const known = new Set([...withRun, ...recorded.map(({ period }) => period)]);
  const missed = billingTimesBetween(timing, createdAt.getTime(), nowMs)
    .filter(({ period }) => !known.has(period))
    .map(({ period }) => ({
      period,
      outcome: 'missed' as const,
      planId: null,
      reason:
        'no firing has taken it up: the schedule was paused, the ledger was restored, or no worker has run since',
      isOverdue: false,
    }));

  const periods: PeriodStatus[] = [];
  for (const { period, outcome, planId, reason, isOverdue } of [...recorded, ...missed]) {
    const hasRun = withRun.has(period);
    const waiting =
      outcome === 'waiting' && planId ? await stillWaiting(database, planId) : undefined;
    const waitingPlan = waiting?.isOutdated ? undefined : waiting?.id;
    const isUnplanned =
      isOverdue ||
      waiting?.isOutdated === true ||
      (!hasRun && ['refused', 'missed', 'retrying'].includes(outcome));
    let nextCommand = hasRun ? `billonce status ${runArguments({ series, period })}` : null;
    if (isUnplanned) nextCommand = scheduleCommand(`trigger --period ${period}`, series);
    if (waitingPlan) {
      nextCommand = `billonce run --plan ${waitingPlan}${schedule.batched ? ' --batched' : ''}`;
    }
    const personNeeded = isUnplanned || !!waitingPlan;
    periods.push({ period, outcome, planId, reason, hasRun, personNeeded, nextCommand });
  }
  periods.sort((one, other) => other.period.localeCompare(one.period));
  return {
    ...schedule,
    next: nextBillingTimes(timing, nowMs, TIMES_SHOWN).map(({ period, dueMs }) => ({
      period,
      at: localTime(timing, dueMs),
    })),
    periods,
    months: periods,
  };
}

function flagIfOverdue(
  scheduled: ScheduledPeriod,
  nowMs: number,
): ScheduledPeriod & { isOverdue: boolean } {
  const { outcome, recordedAt } = scheduled;
  const isOverdue = outcome === 'planning' && nowMs - recordedAt.getTime() > PLANNING_LIMIT_MS;
  const reason = isOverdue ? 'its firing has recorded nothing for over an hour' : scheduled.reason;
  return { ...scheduled, reason, isOverdue };
}

/** The plan that is left to approve: this one, or the one that has superseded it. */
async function stillWaiting(
  database: Queryable,
  planId: string,
): Promise<{ id: string; isOutdated: boolean } | undefined> {
  if (await isApprovedSince(database, planId)) return undefined;
  const status = await planStatus(database, planId);
  return { id: status?.supersededBy ?? planId, isOutdated: status?.isOutdated ?? false };
}
