import type { Totals } from '../domain/statuses.js';
import { type Contact, type NamedCustomer, withContacts } from '../ledger/customers.js';
import { type Run, findRun } from '../ledger/runs.js';
import { refundedOf } from '../ledger/totals.js';
import { lastPeriod } from '../plans/history.js';
import type { Transaction } from '../platform/database.js';
import {
  type Difference,
  type Verdict,
  latestVerdict,
  listDifferences,
} from '../reconciliation/reconciliations.js';
import { type Recovery, customersWithNoAddress, recoveryOf } from './recovery.js';
import {
  type BillToWork,
  type Collections,
  type Coverage,
  type Decision,
  type DeclineCount,
  collectionsOverTime,
  countCoverage,
  countDeclines,
  largestBills,
  listDecisions,
  stripeAccountOf,
  totalsCountingOnce,
} from './run-summaries.js';

/** All that the page shows. Its size does not depend on the number of bills. */
export interface Overview extends Totals, Recovery {
  run: Run;
  at: Date;
  account: { id: string; livemode: boolean } | undefined;
  coverage: Coverage;
  refunded: Record<string, number>;
  previous: (Totals & { period: string }) | undefined;
  declines: DeclineCount[];
  someWithNoAddress: (NamedCustomer & { label: string })[];
  collections: Collections[];
  billsToWork: (BillToWork & Contact)[];
  verdict: Verdict | undefined;
  differences: (Difference & Contact)[];
  decisions: Decision[];
  decisionCount: number;
}

const MOST = {
  declineCodes: 7,
  timeSlices: 120,
  billsPerStatus: 10,
  withNoAddress: 20,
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
    ...(await totalsCountingOnce(snapshot, run)),
    coverage: await countCoverage(snapshot, run),
    refunded: await refundedOf(snapshot, run),
    previous: await previousTotals(snapshot, run),
    declines: await countDeclines(snapshot, run, MOST.declineCodes),
    ...(await recoveryOf(snapshot, run)),
    someWithNoAddress: await withContacts(
      snapshot,
      await customersWithNoAddress(snapshot, run, MOST.withNoAddress),
    ),
    collections: await collectionsOverTime(snapshot, run, MOST.timeSlices),
    billsToWork: await withContacts(
      snapshot,
      await largestBills(snapshot, run, MOST.billsPerStatus),
    ),
    verdict,
    differences: verdict
      ? await withContacts(snapshot, await listDifferences(snapshot, verdict, MOST.differences))
      : [],
    decisions,
    decisionCount: count,
  };
}

async function previousTotals(snapshot: Transaction, run: Run): Promise<Overview['previous']> {
  const period = await lastPeriod(snapshot, run);
  const earlier = period && (await findRun(snapshot, { series: run.series, period }));
  return earlier
    ? { period: earlier.period, ...(await totalsCountingOnce(snapshot, earlier)) }
    : undefined;
}
