import pMap from 'p-map';
import { type Context, LOOKS_AT_ONCE } from '../context.js';
import { type ListedPayment, movesMoney } from '../domain/listed-payment.js';
import type { Run } from '../ledger/runs.js';
import { rejectLateCorrections } from '../plans/rejected-rows.js';
import { findPayment } from '../stripe/listed-payments.js';
import { compareBill } from './compare-bill.js';
import { compareVault } from './compare-vault.js';
import {
  type SecondPayment,
  billsNotListed,
  intentSpan,
  secondPayments,
  tickOff,
} from './comparisons.js';
import { earliestPaymentMs, matchPayments } from './match-payments.js';
import {
  type Difference,
  type Reconciliation,
  type Verdict,
  beginReconciliation,
  finishReconciliation,
  noteDifference,
} from './reconciliations.js';
import { searchStripe } from './search-stripe.js';
import { unmatchedWithoutBill } from './unmatched-payments.js';

type Note = (difference: Difference) => Promise<void>;

/**
 * Compares a run with Stripe and the vault, in both directions. It records what Stripe proves and
 * moves no money. It is safe beside a run that is charging, and holds one page in memory at a time.
 */
export async function reconcile(context: Context, run: Run): Promise<Verdict> {
  const { database } = context;
  const reconciliation = await beginReconciliation(database, run);
  const note: Note = (difference) => noteDifference(database, reconciliation, difference);

  await compareStoredIntents(context, reconciliation, note);
  await matchPayments(context, run, {
    unpaidToo: false,
    onPaying: (payment) =>
      note(about(payment, 'paid_not_recorded', true, "found by the bill's key")),
  });
  await rejectLateCorrections(database, run);
  await nameOtherPayments(context, run, note);
  for await (const difference of compareVault(context, reconciliation)) await note(difference);
  return finishReconciliation(database, reconciliation);
}

async function compareStoredIntents(
  context: Context,
  reconciliation: Reconciliation,
  note: Note,
): Promise<void> {
  const { database, gateway } = context;
  const lookInto = async (keys: string[]): Promise<void> => {
    const differences = await pMap(keys, (key) => compareBill(context, key), {
      concurrency: LOOKS_AT_ONCE,
    });
    for (const difference of differences.flat()) await note(difference);
  };
  const span = await intentSpan(database, reconciliation.run);
  const onPage = async (payments: ListedPayment[]): Promise<void> =>
    lookInto(await tickOff(database, reconciliation, payments));
  const sinceMs = earliestPaymentMs(reconciliation.run);
  await searchStripe(database, gateway, sinceMs, span && { ...span, onPage });

  for (let afterSeq: number | undefined = 0; span && afterSeq !== undefined;) {
    const missing = await billsNotListed(database, reconciliation, span.untilMs, afterSeq);
    await lookInto(missing.map(({ key }) => key));
    afterSeq = missing.at(-1)?.seq;
  }
}

/** Payments beside a bill's own, and payments of this run that have no bill at all. */
async function nameOtherPayments(context: Context, run: Run, note: Note): Promise<void> {
  const lookInto = async ({ paymentIntent, ours, billStatus }: SecondPayment): Promise<void> => {
    const payment = await findPayment(context.gateway, paymentIntent);
    if (!payment || !movesMoney(payment) || payment.refundedMinor >= payment.amountMinor) return;
    const made = ours ? "under the bill's key" : 'by something else';
    const detail = `made ${made}, and the bill is ${billStatus}`;
    await note(about(payment, ours ? 'paid_twice' : 'look_alike', false, detail));
  };
  for (let after: string | undefined = ''; after !== undefined;) {
    const seconds = await secondPayments(context.database, run, after);
    await pMap(seconds, lookInto, { concurrency: LOOKS_AT_ONCE });
    after = seconds.at(-1)?.paymentIntent;
  }

  for await (const payment of unmatchedWithoutBill(context.database, run)) {
    const detail = 'it belongs to this run, but the ledger has no such bill: run its file again';
    await note(about(payment, 'paid_not_recorded', false, detail));
  }
}

function about(
  { customer, id: paymentIntent, amountMinor, currency }: ListedPayment,
  kind: Difference['kind'],
  recorded: boolean,
  detail: string,
): Difference {
  return { kind, recorded, customer: customer ?? '', paymentIntent, amountMinor, currency, detail };
}
