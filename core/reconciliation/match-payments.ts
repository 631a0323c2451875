import pMap from 'p-map';
import { type Context, LOOKS_AT_ONCE } from '../context.js';
import type { Bill } from '../domain/bill.js';
import { type ListedPayment, movesMoney } from '../domain/listed-payment.js';
import { wasPaid } from '../domain/statuses.js';
import type { Run } from '../ledger/runs.js';
import { NoAnswer } from '../stripe/answer.js';
import { cancelIntent } from '../stripe/intents.js';
import { findPayment } from '../stripe/listed-payments.js';
import { paymentToMatch, withPayment } from './matching-rules.js';
import { refreshReversals } from './refresh-bill.js';
import { lookBackStartMs } from './search-stripe.js';
import { forgetUnmatched, unmatchedOfUnpaidBills } from './unmatched-payments.js';

interface MatchOptions {
  /**
   * Also matches or cancels PaymentIntents that move no money. Only while nothing is being charged: a
   * PaymentIntent whose id is about to be stored looks just like one.
   */
  unpaidToo: boolean;
  /** Called with each payment that moves money, before it is matched to its bill. */
  onPaying: (payment: ListedPayment) => Promise<void>;
}

export function earliestPaymentMs(run: Run): number {
  return lookBackStartMs(run.period, run.createdAt.getTime());
}

/** Matches the run's unpaid bills with the PaymentIntents that were made under their keys. */
export async function matchPayments(
  context: Context,
  run: Run,
  options: MatchOptions,
): Promise<void> {
  for (let afterKey: string | undefined = ''; afterKey !== undefined;) {
    const found = await unmatchedOfUnpaidBills(context.database, run.id, afterKey);
    await pMap(found, (bill) => settleUnmatched(context, bill.key, bill.payments, options), {
      concurrency: LOOKS_AT_ONCE,
    });
    afterKey = found.at(-1)?.key;
  }
}

async function settleUnmatched(
  context: Context,
  key: string,
  listed: ListedPayment[],
  options: MatchOptions,
): Promise<void> {
  const stored = await context.bills.read(key);
  if (stored === undefined || wasPaid(stored.status)) return;
  const unmatched = (
    await Promise.all(listed.map((payment) => readAgain(context, payment)))
  ).filter(
    (payment) => payment.id !== stored.paymentIntent && (options.unpaidToo || movesMoney(payment)),
  );
  const chosen = paymentToMatch(stored, unmatched);
  if (chosen && movesMoney(chosen)) await options.onPaying(chosen);

  const settled = unmatched.filter((payment) => payment !== chosen && !movesMoney(payment));
  for (const { id: paymentIntent, status } of settled) {
    if (status === 'canceled' || (await cancelled(context, stored, paymentIntent))) continue;
    throw new NoAnswer(`${paymentIntent} was paid while it was being cancelled`);
  }

  const bill = chosen && (await withoutOwnIntent(context, stored));
  if (chosen && bill) {
    const change = {
      version: stored.version,
      intentCreatedAtMs: chosen.intentCreatedAtMs ?? undefined,
      chargedAtMs: chosen.status === 'succeeded' ? chosen.createdAtMs : undefined,
    };
    const saved = await context.bills.save({
      ...change,
      bill: withPayment(bill, chosen, stored.nowMs),
    });
    if (!saved) return settleUnmatched(context, key, listed, options);
    if (chosen.refundedMinor > 0 || chosen.disputed) await refreshReversals(context, key);
    settled.push(chosen);
  }
  await forgetUnmatched(
    context.database,
    settled.map(({ id }) => id),
  );
}

/** Only `succeeded` is final; anything else may have changed since it was listed. */
async function readAgain({ gateway }: Context, payment: ListedPayment): Promise<ListedPayment> {
  if (payment.status === 'succeeded') return payment;
  return (await findPayment(gateway, payment.id)) ?? { ...payment, status: 'canceled' };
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
