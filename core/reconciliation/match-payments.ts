import pMap from 'p-map';
import { type Context, LOOKS_AT_ONCE } from '../context.js';
import type { Bill } from '../domain/bill.js';
import { type ListedPayment, isLive, movesMoney } from '../domain/listed-payment.js';
import { wasPaid } from '../domain/statuses.js';
import type { Run } from '../ledger/runs.js';
import { NoAnswer } from '../stripe/answer.js';
import { cancelIntent } from '../stripe/intents.js';
import { isOnSameTerms, isPaymentOf, paymentToMatch, withPayment } from './matching-rules.js';
import { refreshReversals } from './refresh-bill.js';
import { lookBackStartMs, readAgain } from './search-stripe.js';
import { forgetUnmatched, unmatchedOfUnpaidBills } from './unmatched-payments.js';

interface MatchOptions {
  /**
   * What to do with a bill's PaymentIntents that move no money. Cancel spare ones only while nothing
   * is being charged: a PaymentIntent whose id is about to be stored looks just like one.
   */
  unpaid: 'leave' | 'match' | 'match_or_cancel';
  /** Called with each payment that moves money, before it is matched to its bill. */
  onPaying?: (payment: ListedPayment) => Promise<void>;
}

export function earliestPaymentMs(run: Run): number {
  return lookBackStartMs(run.period, run.createdAt.getTime());
}

/** Matches the run's unpaid bills with the PaymentIntents that any ledger made for them. */
export async function matchPayments(
  context: Context,
  run: Run,
  options: MatchOptions,
): Promise<void> {
  for (let afterKey: string | undefined = ''; afterKey !== undefined;) {
    const found = await unmatchedOfUnpaidBills(context.database, run.id, afterKey);
    await pMap(found, (bill) => matchBill(context, bill.key, bill.payments, options), {
      concurrency: LOOKS_AT_ONCE,
    });
    afterKey = found.at(-1)?.key;
  }
}

/** The same for one bill. Says whether it took one of the payments. */
export async function matchBill(
  context: Context,
  key: string,
  listed: ListedPayment[],
  options: MatchOptions,
): Promise<boolean> {
  if (!listed.some(({ billKey }) => billKey === key)) return false;
  const stored = await context.bills.read(key);
  if (stored === undefined || wasPaid(stored.status)) return false;
  const own = listed.filter(
    (each) => each.id !== stored.paymentIntent && isPaymentOf(stored, each),
  );
  // A held bill leaves an unpaid one to the ledger that is collecting it.
  const takesUnpaid = options.unpaid !== 'leave' && stored.status !== 'held';
  const unmatched = (await asTheyStand(context, own)).filter(
    (each) => movesMoney(each) || (takesUnpaid && isLive(each) && isOnSameTerms(stored, each)),
  );
  const chosen = paymentToMatch(stored, unmatched);
  if (chosen && movesMoney(chosen)) await options.onPaying?.(chosen);

  const spares = unmatched.filter((payment) => payment !== chosen && isLive(payment));
  for (const { id } of options.unpaid === 'match_or_cancel' ? spares : []) {
    if (!(await cancelled(context, stored, id))) {
      throw new NoAnswer(`${id} was paid while it was being cancelled`);
    }
    await forgetUnmatched(context.database, id);
  }

  const bill = chosen && (await withoutOwnIntent(context, stored));
  if (!chosen || !bill) return false;
  const saved = await context.bills.save({
    bill: withPayment(bill, chosen, stored.nowMs),
    version: stored.version,
    intentCreatedAtMs: chosen.intentCreatedAtMs ?? undefined,
    chargedAtMs: chosen.status === 'succeeded' ? chosen.createdAtMs : undefined,
  });
  if (!saved) return matchBill(context, key, listed, options);
  if (chosen.refundedMinor > 0 || chosen.disputed) await refreshReversals(context, key);
  await forgetUnmatched(context.database, chosen.id);
  return true;
}

/** Only `succeeded` and `canceled` are final; anything else may have changed since it was listed. */
async function asTheyStand(
  { database, gateway }: Context,
  payments: ListedPayment[],
): Promise<ListedPayment[]> {
  const isFinal = ({ status }: ListedPayment): boolean =>
    ['succeeded', 'canceled'].includes(status);
  const open = payments.filter((payment) => !isFinal(payment)).map(({ id }) => id);
  return [...payments.filter(isFinal), ...(await readAgain(database, gateway, open))];
}

/** Nothing, if the bill's own PaymentIntent is paying too: reconciliation reports that. */
async function withoutOwnIntent(context: Context, bill: Bill): Promise<Bill | undefined> {
  const own = bill.paymentIntent;
  if (own === null) return bill;
  if (!(await cancelled(context, bill, own))) return undefined;
  const attempt = bill.attempt + (bill.openAttempt ? 1 : 0);
  return { ...bill, attempt, paymentIntent: null, canceledIntents: [...bill.canceledIntents, own] };
}

/** False if the PaymentIntent turns out to be paying. While it could still be confirmed, this throws. */
async function cancelled({ gateway }: Context, bill: Bill, id: string): Promise<boolean> {
  // An unmatched payment has no fault count, so the clock gives each try a new idempotency key.
  const { kind } = await cancelIntent(gateway, { ...bill, faults: Date.now() }, id);
  if (kind === 'idle' || kind === 'declined') throw new NoAnswer(`${id} is not cancelled yet`);
  return kind === 'canceled';
}
