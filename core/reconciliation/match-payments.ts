import pMap from 'p-map';
import { type Context, LOOKS_AT_ONCE } from '../context.js';
import type { Bill } from '../domain/bill.js';
import { type ListedPayment, movesMoney } from '../domain/listed-payment.js';
import { periodStartMs } from '../domain/run.js';
import { wasPaid } from '../domain/statuses.js';
import type { Run } from '../ledger/runs.js';
import { DAY_MS } from '../platform/duration.js';
import { NoAnswer } from '../stripe/answer.js';
import { cancelIntent } from '../stripe/intents.js';
import { findPayment } from '../stripe/listed-payments.js';
import { adopt, paymentToMatch } from './matching-rules.js';
import { refreshReversals } from './refresh-bill.js';
import { forgetUnmatched, unmatchedOfUnpaidBills } from './unmatched-payments.js';

interface Adopting {
  /**
   * Also adopts or cancels strays that are not paying. Only while nothing is being charged: a
   * PaymentIntent whose id is about to be stored looks just like one.
   */
  unpaidToo: boolean;
  /** Told of a paying stray before its bill takes it. */
  onPaying: (stray: ListedPayment) => Promise<void>;
}

/** A period can be billed from the start of the month before it, so an earlier ledger may have. */
export function earliestPaymentMs(run: Run): number {
  return Math.min(periodStartMs(run.period), run.createdAt.getTime()) - 35 * DAY_MS;
}

/** Gives the run's unpaid bills back the PaymentIntents that were made under their keys. */
export async function matchPayments(books: Context, run: Run, adopting: Adopting): Promise<void> {
  for (let afterKey: string | undefined = ''; afterKey !== undefined;) {
    const found = await unmatchedOfUnpaidBills(books.database, run.id, afterKey);
    await pMap(found, ({ key, strays }) => settleUnmatched(books, key, strays, adopting), {
      concurrency: LOOKS_AT_ONCE,
    });
    afterKey = found.at(-1)?.key;
  }
}

async function settleUnmatched(
  books: Context,
  key: string,
  listed: ListedPayment[],
  adopting: Adopting,
): Promise<void> {
  const stored = await books.bills.read(key);
  if (stored === undefined || wasPaid(stored.status)) return;
  const strays = (await Promise.all(listed.map((stray) => asItStands(books, stray)))).filter(
    (stray) =>
      stray.paymentIntent !== stored.paymentIntent && (adopting.unpaidToo || movesMoney(stray)),
  );
  const chosen = paymentToMatch(stored, strays);
  if (chosen && movesMoney(chosen)) await adopting.onPaying(chosen);

  const settled = strays.filter((stray) => stray !== chosen && !movesMoney(stray));
  for (const { paymentIntent, status } of settled) {
    if (status === 'canceled' || (await cancelled(books, stored, paymentIntent))) continue;
    throw new NoAnswer(`${paymentIntent} was paid while it was being cancelled`);
  }

  const bill = chosen && (await withoutOwnIntent(books, stored));
  if (chosen && bill) {
    const change = { version: stored.version, intentCreatedAtMs: chosen.createdAtMs };
    const saved = await books.bills.save({ ...change, bill: adopt(bill, chosen, stored.nowMs) });
    if (!saved) return settleUnmatched(books, key, listed, adopting);
    if (chosen.refundedMinor > 0 || chosen.disputed) await refreshReversals(books, key);
    settled.push(chosen);
  }
  await forgetUnmatched(
    books.database,
    settled.map(({ paymentIntent }) => paymentIntent),
  );
}

/** Only `succeeded` is for ever; anything else may have changed since it was listed. */
async function asItStands({ gateway }: Context, stray: ListedPayment): Promise<ListedPayment> {
  if (stray.status === 'succeeded') return stray;
  return (await findPayment(gateway, stray.paymentIntent)) ?? { ...stray, status: 'canceled' };
}

/** Nothing, if the bill's own PaymentIntent is paying too: reconciling names that. */
async function withoutOwnIntent(books: Context, bill: Bill): Promise<Bill | undefined> {
  const own = bill.paymentIntent;
  if (own === null) return bill;
  if (!(await cancelled(books, bill, own))) return undefined;
  const attempt = bill.attempt + (bill.openAttempt ? 1 : 0);
  return { ...bill, attempt, paymentIntent: null, canceledIntents: [...bill.canceledIntents, own] };
}

/** False if the PaymentIntent turns out to be paying. While it could still be confirmed, this throws. */
async function cancelled({ gateway }: Context, bill: Bill, id: string): Promise<boolean> {
  // No count of faults is stored for a stray, so the clock keeps a stored error from being replayed.
  const { kind } = await cancelIntent(gateway, { ...bill, faults: Date.now() }, id);
  if (kind === 'idle' || kind === 'declined') throw new NoAnswer(`${id} is not cancelled yet`);
  return kind === 'canceled';
}
