import type { Context } from '../context.js';
import type { AttemptRef, Bill } from '../domain/bill.js';
import { type Outcome, isNews } from '../domain/outcome.js';
import { skippedInvoices } from '../ledger/closing.js';
import type { Queryable } from '../platform/database.js';
import { HOUR_MS } from '../platform/duration.js';
import { checkBeforeTry } from '../reconciliation/check-before-try.js';
import { cancelIntent, confirmIntent, markSkipped, readIntent } from '../stripe/intents.js';
import { WHOLE_BILL, skipMarkFor } from '../stripe/metadata.js';
import type { Passed } from './collect-bill.js';

/** Stripe keeps an idempotency key for 24 hours at least. */
const KEY_LIFETIME_MS = 23 * HOUR_MS;

const NOTHING_TO_DO: Passed = { kind: 'passed', runStopped: false };

/** Commits the attempt, and then confirms the stored PaymentIntent. Only this step moves money. */
export async function charge(context: Context, ref: AttemptRef): Promise<Outcome | Passed> {
  const committed = await context.bills.commitAttempt(ref);
  return committed ? confirmIntent(context.gateway, committed) : resume(context, ref);
}

/** Settles an attempt that an earlier try committed, and may or may not have sent. */
async function resume(context: Context, ref: AttemptRef): Promise<Outcome | Passed> {
  const { bills, gateway } = context;
  const bill = await bills.read(ref.key);
  const { openAttempt, paymentIntent, paymentMethod } = bill ?? {};
  if (bill?.attempt !== ref.attempt || !openAttempt || !paymentIntent || !paymentMethod) {
    return { kind: 'passed', runStopped: bill?.mayCharge === false };
  }
  const seen = await readIntent(gateway, paymentIntent);
  // The first request may never have reached Stripe, so a stop also forbids sending it again.
  if (isNews(bill, seen) || !bill.mayCharge || bill.closing !== null) return seen;
  if (bill.nowMs - openAttempt.committedAtMs > KEY_LIFETIME_MS) {
    return { kind: 'lost', reason: 'Stripe never answered, and may have forgotten the key' };
  }
  const check = await checkBeforeTry(context, bill);
  if (check.kind === 'matched') return NOTHING_TO_DO;
  // This closes the attempt. The next one reads the PaymentIntent again, and then holds the bill.
  if (check.kind === 'held')
    return { kind: 'lost', reason: 'it may have been paid in another way' };
  const { mandate, invoices } = bill.terms.details;
  const parameters = {
    paymentIntent,
    paymentMethod,
    mandate,
    expandsCharge: invoices !== undefined,
  };
  const outcome = await confirmIntent(gateway, { ...bill, ...parameters });
  return outcome.kind === 'blocked' ? { ...outcome, neverSent: false } : outcome;
}

/** Reads the PaymentIntent of a bill whose money may be moving. */
export async function pollPayment(
  { bills, gateway }: Context,
  ref: AttemptRef,
): Promise<Outcome | Passed> {
  const bill = await bills.read(ref.key);
  // The result is signed for the attempt that was named, so that must be the current one.
  if (bill?.attempt !== ref.attempt || !bill.paymentIntent) return NOTHING_TO_DO;
  return readIntent(gateway, bill.paymentIntent);
}

/** Cancels the PaymentIntent of a bill that is being stopped or corrected. */
export async function cancelPayment(
  { bills, database, gateway }: Context,
  ref: AttemptRef,
): Promise<Outcome | Passed> {
  const bill = await bills.read(ref.key);
  if (bill?.attempt !== ref.attempt || !bill.closing) return NOTHING_TO_DO;
  if (bill.paymentIntent === null) return { kind: 'no_intent' };
  const mark = await skipMark(database, bill);
  if (mark) await markSkipped(gateway, bill, bill.paymentIntent, mark);
  return cancelIntent(gateway, bill, bill.paymentIntent);
}

/** What the bill's closing skips. Empty if it skips nothing. */
async function skipMark(database: Queryable, bill: Bill): Promise<string> {
  if (bill.closing?.status === 'skipped') return WHOLE_BILL;
  return bill.closing?.terms ? skipMarkFor(bill, await skippedInvoices(database, bill.key)) : '';
}
