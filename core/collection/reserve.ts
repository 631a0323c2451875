import type { Context } from '../context.js';
import type { AttemptRef } from '../domain/bill.js';
import { type Outcome, isNews } from '../domain/outcome.js';
import type { StoredBill } from '../ledger/bills.js';
import { checkBeforeTry } from '../reconciliation/check-before-try.js';
import { NoAnswer } from '../stripe/answer.js';
import { createIntent, readIntent } from '../stripe/intents.js';
import { checkMethods } from './check-methods.js';
import { chooseMethod } from './choose-method.js';
import type { Passed, Reserved } from './collect-bill.js';

type Reservation = Reserved | Outcome | Passed;

/** Claims the bill, and says which step it needs. Moves no money. */
export async function reserve(context: Context, ref: AttemptRef): Promise<Reservation> {
  const bill = await context.bills.claim(ref);
  if (bill?.attempt !== ref.attempt || (bill.dueAtMs ?? Infinity) > bill.nowMs) {
    return { kind: 'passed', runStopped: false };
  }
  if (bill.status === 'processing') return { kind: 'reserved', next: 'follow' };
  if (bill.closing !== null) return { kind: 'reserved', next: 'withdraw' };
  if (!bill.mayCharge) {
    return bill.status === 'unknown'
      ? { kind: 'reserved', next: 'follow' }
      : { kind: 'passed', runStopped: true };
  }
  if (bill.openAttempt !== null) return { kind: 'reserved', next: 'charge' };
  if (bill.methodIsChecked === false && bill.terms.details.paymentMethod === undefined) {
    await checkMethods(context, bill.terms.planId);
    return reserve(context, ref);
  }
  return (await prepare(context, bill)) ?? reserve(context, ref);
}

/** Stores a payment method and a PaymentIntent. Undefined if another writer changed the bill first. */
async function prepare(context: Context, bill: StoredBill): Promise<Reservation | undefined> {
  const { bills, gateway } = context;
  const choice = await chooseMethod(context, bill);

  // Stripe may have finished an attempt that it never answered, or the customer may have paid.
  if (bill.paymentIntent !== null && (bill.status === 'unknown' || choice.kind === 'no_method')) {
    const seen = await readIntent(gateway, bill.paymentIntent);
    if (isNews(bill, seen)) return seen;
  }
  if (choice.kind === 'no_method') return choice;

  const check = await checkBeforeTry(context, bill);
  if (check.kind !== 'clear') return check.kind === 'held' ? check : undefined;

  const { version } = bill;
  let { paymentIntent } = bill;
  let intentCreatedAtMs: number | undefined;
  if (paymentIntent === null) {
    const creation = await createIntent(gateway, bill);
    if (creation.kind === 'conflict') return settleConflict(context, bill);
    if (creation.kind === 'lost') {
      // Whatever that create made is abandoned: its id was never stored, so it is never confirmed.
      await bills.save({ bill: { ...bill, createNumber: bill.createNumber + 1 }, version });
      throw new NoAnswer(creation.reason);
    }
    if (creation.kind !== 'created') return creation;
    ({ paymentIntent, createdAtMs: intentCreatedAtMs } = creation);
  }
  const ready = { ...choice.bill, paymentIntent };
  const stored = await bills.save({ bill: ready, version, intentCreatedAtMs });
  return stored ? { kind: 'reserved', next: 'charge' } : undefined;
}

/** A new key would make a second PaymentIntent for the debt, so the bill is matched or held. */
async function settleConflict(context: Context, bill: StoredBill): Promise<Outcome | undefined> {
  const check = await checkBeforeTry(context, { ...bill, tryIsLate: true });
  if (check.kind === 'matched') return undefined;
  return check.kind === 'held' ? check : { kind: 'held', reason: { code: 'other_writer' } };
}
