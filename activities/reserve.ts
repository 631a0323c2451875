import { type Ticket, mayTryMethod } from '../billing/bill.js';
import type { Passed, Reserved } from '../billing/collect-bill.js';
import { type Outcome, isNews } from '../billing/outcome.js';
import type { StoredBill } from '../ledger/bills.js';
import { NoAnswer } from '../payments/answer.js';
import { lookUpDefaultMethod } from '../payments/default-method.js';
import { createIntent, readIntent } from '../payments/intents.js';
import type { ActivityContext } from './context.js';

type Reservation = Reserved | Outcome | Passed;

export async function reserve(context: ActivityContext, ticket: Ticket): Promise<Reservation> {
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
  // If another writer got to the bill first, go on from what that one stored.
  return (await prepare(context, bill)) ?? reserve(context, ticket);
}

async function prepare(
  { bills, gateway }: ActivityContext,
  bill: StoredBill,
): Promise<Reservation | undefined> {
  const paymentMethod =
    bill.terms.details.paymentMethod ??
    bill.paymentMethod ??
    (await lookUpDefaultMethod(gateway, bill.customer));
  const usable = paymentMethod !== null && mayTryMethod(bill, paymentMethod);

  // Stripe may have finished an attempt that it never answered, or the customer may have paid.
  if (bill.paymentIntent !== null && (bill.status === 'unknown' || !usable)) {
    const seen = await readIntent(gateway, bill.paymentIntent);
    if (isNews(bill, seen)) return seen;
  }
  if (!usable) return { kind: 'no_method' };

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
  const ready = { ...bill, paymentIntent, paymentMethod };
  const stored = await bills.save({ bill: ready, version, intentCreatedAtMs });
  return stored ? { kind: 'reserved', next: 'charge' } : undefined;
}
