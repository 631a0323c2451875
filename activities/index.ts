import { setTimeout as sleep } from 'node:timers/promises';
import { activityInfo, cancellationSignal, log } from '@temporalio/activity';
import { type BatchEnd, batchCollector, readPage } from '../core/collection/batch.js';
import type { BillSteps } from '../core/collection/collect-bill.js';
import type { Page } from '../core/collection/page.js';
import { billSteps } from '../core/collection/steps.js';
import type { RunName } from '../core/domain/run.js';
import { pollEvents } from '../core/reconciliation/poll-events.js';
import { finishRefunds, nextRefundAction, refundPage } from '../core/refunds/lifecycle.js';
import {
  applyCommand,
  closeBills,
  finishRun,
  haltingOnBug,
  pauseOnSpike,
  reconcileRun,
} from '../core/runs/lifecycle.js';
import { nextAction, nextPage, readProgress } from '../core/runs/next-action.js';
import { matchEarlierPayments, mintPeriodKey } from '../core/runs/prepare.js';
import { type Timing, periodOfFiring } from '../core/schedules/calendar.js';
import {
  approveScheduledMonth,
  claimScheduledMonth,
  findScheduleObstacles,
  planScheduledMonth,
} from '../core/schedules/firing-steps.js';
import { stepActivities } from './bill-steps.js';
import type { ActivityContext } from './context.js';

export type { Caller, NextAction, NextPage, Progress, Snapshot } from '../core/runs/next-action.js';
export type { Timing } from '../core/schedules/calendar.js';
export type { PeriodStep } from '../core/schedules/firing-steps.js';
export type { Schedule } from '../core/schedules/schedule.js';

/** By registered name, which histories store and so cannot change. Each takes the context first. */
const inContext = {
  surveyRun: haltingOnBug(nextAction),
  nextPage: haltingOnBug(nextPage),
  readProgress: haltingOnBug(readProgress),
  readPage,
  backOff: ({ stopping }: ActivityContext, durationMs: number) =>
    sleep(durationMs, undefined, { signal: stopping }).catch(() => undefined),
  mintPeriodKey: haltingOnBug(mintPeriodKey),
  adoptEarlierPayments: haltingOnBug(matchEarlierPayments),
  obeyCommand: haltingOnBug(applyCommand),
  pauseOnSpike: haltingOnBug(pauseOnSpike),
  closeBills: haltingOnBug(closeBills),
  reconcileRun: haltingOnBug(async (context, run: RunName) => {
    const reason = await reconcileRun(context, run);
    if (reason !== undefined) log.warn('The run ends without being reconciled', { reason });
  }),
  finishRun: haltingOnBug(finishRun),

  surveyRefunds: nextRefundAction,
  refundPage: (context: ActivityContext, run: RunName) =>
    refundPage(context, run, cancellationSignal()),
  finishRefunds,

  pollEvents,

  // A time zone's rules can change, so this is not deterministic enough for workflow code.
  findScheduledPeriod: (_context: ActivityContext, timing: Timing, scheduledMs: number) =>
    Promise.resolve(periodOfFiring(timing, scheduledMs)),
  claimScheduledMonth,
  planScheduledMonth,
  approveScheduledMonth,
  findScheduleObstacles,
};

type Bound<Activity> = Activity extends (context: never, ...rest: infer Rest) => infer Result
  ? (...rest: Rest) => Result
  : never;

type BoundActivities = { [Name in keyof typeof inContext]: Bound<(typeof inContext)[Name]> };

export interface Activities extends BillSteps, BoundActivities {
  collectBatch: (page: Page) => Promise<BatchEnd>;
}

export function createActivities(context: ActivityContext): Activities {
  const steps = context.aroundSteps(billSteps(context));
  const collectBatch = batchCollector(context, steps, context.letNextPageStart);
  const bound = Object.entries(inContext).map(([name, activity]) => [
    name,
    (activity as (context: ActivityContext) => unknown).bind(undefined, context),
  ]);
  return {
    ...stepActivities(context, steps),
    collectBatch: (page) => collectBatch(page, activityInfo().attempt, cancellationSignal()),
    ...(Object.fromEntries(bound) as BoundActivities),
  };
}
