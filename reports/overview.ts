import type { Difference } from '../billing/difference.js';
import type { Status } from '../billing/statuses.js';
import type { Totals } from '../billing/totals.js';
import { lastPeriod } from '../ledger/plans/history.js';
import { type Verdict, latestVerdict, listDifferences } from '../ledger/reconciliations.js';
import {
  type BillToWork,
  type Decision,
  type DeclineCount,
  type Takings,
  countDeclines,
  largestBills,
  listDecisions,
  stripeAccountOf,
  takingsOverTime,
} from '../ledger/reporting/run-summaries.js';
import { type Run, findRun } from '../ledger/runs.js';
import { refundedOf, totalsOf } from '../ledger/totals.js';
import type { Transaction } from '../platform/database.js';

/** All that the page shows. Its size does not depend on the number of bills. */
export interface Overview extends Totals {
  run: Run;
  at: Date;
  account: { id: string; livemode: boolean } | undefined;
  refunded: Record<string, number>;
  previous: (Totals & { period: string }) | undefined;
  declines: DeclineCount[];
  takings: Takings[];
  billsToWork: BillToWork[];
  verdict: Verdict | undefined;
  differences: Difference[];
  decisions: Decision[];
  decisionCount: number;
}

/** In the order in which a person should look at them. */
export const TO_WORK = [
  'unknown',
  'held',
  'disputed',
  'failed',
  'needs_customer',
  'retrying',
] as const satisfies Status[];

const MOST = {
  declineCodes: 7,
  timeSlices: 120,
  billsPerStatus: 10,
  differences: 20,
  decisions: 50,
};

export async function readOverview(snapshot: Transaction, named: Run): Promise<Overview> {
  // Read again, so that the run's state is of the same instant as its bills.
  const run = (await findRun(snapshot, named)) ?? named;
  const verdict = await latestVerdict(snapshot, run);
  const { decisions, count } = await listDecisions(snapshot, run, MOST.decisions);
  return {
    run,
    at: new Date(),
    account: await stripeAccountOf(snapshot),
    ...(await totalsOf(snapshot, run)),
    refunded: await refundedOf(snapshot, run),
    previous: await previousTotals(snapshot, run),
    declines: await countDeclines(snapshot, run, MOST.declineCodes),
    takings: await takingsOverTime(snapshot, run, MOST.timeSlices),
    billsToWork: await largestBills(snapshot, run, TO_WORK, MOST.billsPerStatus),
    verdict,
    differences: verdict ? await listDifferences(snapshot, verdict, MOST.differences) : [],
    decisions,
    decisionCount: count,
  };
}

async function previousTotals(snapshot: Transaction, run: Run): Promise<Overview['previous']> {
  const period = await lastPeriod(snapshot, run);
  const earlier = period && (await findRun(snapshot, { series: run.series, period }));
  return earlier ? { period: earlier.period, ...(await totalsOf(snapshot, earlier)) } : undefined;
}
