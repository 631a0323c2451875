import { type ActivityOptions, proxyActivities } from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import type { BillSteps } from '../core/collection/collect-bill.js';

/** Retried without limit. Some take hours on a large run, so the heartbeat detects a dead worker. */
const POLICY: ActivityOptions = {
  startToCloseTimeout: '24 hours',
  heartbeatTimeout: '10 seconds',
  retry: { initialInterval: '1 second', maximumInterval: '20 seconds' },
};

type Name = Exclude<keyof Activities, keyof BillSteps | 'pollEvents' | 'backOff'>;

/** What the Temporal UI shows beside each activity's name. */
const SUMMARIES: Record<Name, string> = {
  surveyRun: "Read the run's next action from the ledger",
  nextPage: 'Find the next page of due bills',
  readProgress: 'Refresh the counts',
  readPage: "Read the page's due bills",
  collectBatch: "Collect the page's due bills",
  mintPeriodKey: "Mint the period's vault key",
  adoptEarlierPayments: 'Match payments that Stripe has and the ledger lacks',
  obeyCommand: "Commit a signal's command to the ledger",
  pauseOnSpike: 'Pause the run: declines have spiked',
  closeBills: 'Stop collecting cancelled and expired bills',
  reconcileRun: 'Compare the ledger with Stripe and the vault',
  finishRun: "Finish the run and close the period's grant",
  surveyRefunds: "Read the refunds' next action from the ledger",
  refundPage: 'Send or poll a page of due refunds',
  finishRefunds: "Close the refunds' grant",
  findScheduledPeriod: 'Work out which period is due',
  claimScheduledMonth: 'Claim the period for this firing',
  planScheduledMonth: "Plan the period from the schedule's source",
  approveScheduledMonth: 'Approve the plan and start its run',
  findScheduleObstacles: 'Check that a worker can serve the schedule',
};

export const activities = Object.fromEntries(
  Object.entries(SUMMARIES).map(([name, summary]) => [
    name,
    proxyActivities({ ...POLICY, summary })[name],
  ]),
) as unknown as Pick<Activities, Name>;
