import pMap from 'p-map';
import { type Context, LOOKS_AT_ONCE } from '../context.js';
import type { ListedPayment } from '../domain/listed-payment.js';
import type { Run } from '../ledger/runs.js';
import { rejectLateCorrections } from '../plans/rejected-rows.js';
import type { OnRead } from '../stripe/read-progress.js';
import { compareBill } from './compare-bill.js';
import { compareVault } from './compare-vault.js';
import { billsNotListed, intentSpan, tickOff } from './comparisons.js';
import { about, findDuplicates, findUnbilled } from './find-duplicates.js';
import { earliestPaymentMs, matchPayments } from './match-payments.js';
import { dropAnswered, notePaidAfterSkip } from './overpayments.js';
import {
  type Difference,
  type Reconciliation,
  type Verdict,
  beginReconciliation,
  finishReconciliation,
  noteDifference,
} from './reconciliations.js';
import { searchStripe } from './search-stripe.js';

type Note = (difference: Difference) => Promise<void>;

/**
 * Compares a run with Stripe and the vault, in both directions. It records what Stripe proves and
 * moves no money. It is safe beside a run that is charging, and its memory does not grow with the run.
 */
export async function reconcile(context: Context, run: Run, onRead?: OnRead): Promise<Verdict> {
  const { database } = context;
  const reconciliation = await beginReconciliation(database, run);
  const note: Note = (difference) => noteDifference(database, reconciliation, difference);

  await compareStoredIntents(context, reconciliation, note, onRead);
  await matchPayments(context, run, {
    unpaid: 'leave',
    onPaying: (payment) =>
      note({ ...about(payment, 'paid_not_recorded', 'made for this bill'), recorded: true }),
  });
  await rejectLateCorrections(database, run);
  for await (const difference of findDuplicates(context, run)) await note(difference);
  for await (const difference of findUnbilled(context, run)) await note(difference);
  await dropAnswered(database, reconciliation);
  await notePaidAfterSkip(database, reconciliation);
  for await (const difference of compareVault(context, reconciliation)) await note(difference);
  return finishReconciliation(database, reconciliation);
}

async function compareStoredIntents(
  context: Context,
  reconciliation: Reconciliation,
  note: Note,
  onRead?: OnRead,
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
  await searchStripe(database, gateway, sinceMs, { review: span && { ...span, onPage }, onRead });

  for (let afterSeq: number | undefined = 0; span && afterSeq !== undefined;) {
    const missing = await billsNotListed(database, reconciliation, span.untilMs, afterSeq);
    await lookInto(missing.map(({ key }) => key));
    afterSeq = missing.at(-1)?.seq;
  }
}
