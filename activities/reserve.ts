import { checkMethods } from '../core/collection/check-methods.js';
import { chooseMethod } from '../core/collection/choose-method.js';
import type { Passed, Reserved } from '../core/collection/collect-bill.js';
import type { AttemptRef } from '../core/domain/bill.js';
import { type Outcome, isNews } from '../core/domain/outcome.js';
import type { StoredBill } from '../core/ledger/bills.js';
import { NoAnswer } from '../core/stripe/answer.js';
import { createIntent, readIntent } from '../core/stripe/intents.js';
import type { ActivityContext } from './context.js';

type Reservation = Reserved | Outcome | Passed;

export async function reserve(context: ActivityContext, ticket: AttemptRef): Promise<Reservation> {
  const bill = await context.bills.claim(ticket);
  if (bill?.attempt !== ticket.attempt || (bill.dueAtMs ?? Infinity) > bill.nowMs) {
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
    return reserve(context, ticket);
  }
  // If another writer got to the bill first, go on from what that one stored.
  return (await prepare(context, bill)) ?? reserve(context, ticket);
}

async function prepare(
  context: ActivityContext,
  bill: StoredBill,
): Promise<Reservation | undefined> {
  const { bills, gateway } = context;
  const choice = await chooseMethod(context, bill);

  // Stripe may have finished an attempt that it never answered, or the customer may have paid.
  if (bill.paymentIntent !== null && (bill.status === 'unknown' || choice.kind === 'no_method')) {
    const seen = await readIntent(gateway, bill.paymentIntent);
    if (isNews(bill, seen)) return seen;
  }
  if (choice.kind === 'no_method') return choice;

  const { version } = bill;
  let { paymentIntent } = bill;
  let intentCreatedAtMs: number | undefined;
  if (paymentIntent === null) {
    const creation = await createIntent(gateway, bill);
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
