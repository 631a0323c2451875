import type { BillSteps } from '../core/collection/collect-bill.js';
import { billSteps } from './bill-steps.js';
import { haltingOnBug } from './bugs.js';
import type { ActivityContext } from './context.js';
import * as eventActivities from './events.js';
import { type PageActivities, pageActivities, readPage } from './pages.js';
import { adoptEarlierPayments, mintPeriodKey } from './prepare.js';
import * as refundActivities from './refunds.js';
import { closeBills, finishRun, obeyCommand, pauseOnSpike, reconcileRun } from './run-lifecycle.js';
import * as scheduleActivities from './schedules.js';
import { signedSteps } from './signed-steps.js';
import { nextPage, readProgress, surveyRun } from './survey.js';

/** Activities that take the context first. Workflows call them without it. */
const inContext = {
  surveyRun: haltingOnBug(surveyRun),
  nextPage: haltingOnBug(nextPage),
  readProgress: haltingOnBug(readProgress),
  mintPeriodKey: haltingOnBug(mintPeriodKey),
  adoptEarlierPayments: haltingOnBug(adoptEarlierPayments),
  obeyCommand: haltingOnBug(obeyCommand),
  pauseOnSpike: haltingOnBug(pauseOnSpike),
  closeBills: haltingOnBug(closeBills),
  reconcileRun: haltingOnBug(reconcileRun),
  finishRun: haltingOnBug(finishRun),
  readPage: haltingOnBug(readPage),
  ...eventActivities,
  ...refundActivities,
  ...scheduleActivities,
};

type Bound<Activity> = Activity extends (context: never, ...rest: infer Rest) => infer Result
  ? (...rest: Rest) => Result
  : never;

type BoundActivities = { [Name in keyof typeof inContext]: Bound<(typeof inContext)[Name]> };

export type Activities = BillSteps & PageActivities & BoundActivities;

export function createActivities(context: ActivityContext): Activities {
  const bound = Object.entries(inContext).map(([name, activity]) => [
    name,
    (activity as (context: ActivityContext) => unknown).bind(undefined, context),
  ]);
  return {
    ...signedSteps(context, billSteps(context)),
    ...pageActivities(context),
    ...(Object.fromEntries(bound) as BoundActivities),
  };
}
