import type { Bill, Closing, Terms } from '../domain/bill.js';
import { minimumChargeMinor } from '../domain/currencies.js';
import type { Allocation } from '../domain/invoice.js';
import { isFinal } from '../domain/statuses.js';
import { detailsOf } from '../plans/difference/bill-details.js';
import { sumOf } from '../plans/difference/known-bills.js';

export interface Split {
  /** The bill, corrected to its other invoices. */
  rest: Bill;
  skipped: Terms;
}

/** Takes some of an unpaid bill's invoices off it. Its credit notes stay with the others. */
export function splitBill(bill: Bill, hashes: string[], nowMs: number): Split {
  const latest = bill.closing?.terms ?? bill.terms;
  const { invoices = [], shownPayments } = latest.details;
  const termsFor = (some: Allocation[]): Terms => ({
    ...latest,
    amountMinor: sumOf(some),
    details: { ...detailsOf(some, [], latest.details), shownPayments },
  });
  const isSkipped = ({ hash }: Allocation): boolean => hashes.includes(hash);
  const terms = termsFor(withinCharges(invoices.filter((invoice) => !isSkipped(invoice))));
  return {
    rest: corrected(bill, { ...nextStatus(bill, terms), terms }, nowMs),
    skipped: termsFor(invoices.filter(isSkipped)),
  };
}

/** Credit notes never take a bill below zero. What is cut from one is free for a later bill. */
function withinCharges(invoices: Allocation[]): Allocation[] {
  let leftMinor = sumOf(invoices.filter(({ amountMinor }) => amountMinor > 0));
  return invoices.flatMap((invoice) => {
    const { amountMinor, totalMinor = amountMinor } = invoice;
    if (amountMinor >= 0) return invoice;
    const takenMinor = Math.min(-amountMinor, leftMinor);
    leftMinor -= takenMinor;
    if (takenMinor === -amountMinor) return invoice;
    const part = { ...invoice, amountMinor: -takenMinor, totalMinor, taxMinor: undefined };
    return takenMinor > 0 ? part : [];
  });
}

function nextStatus(bill: Bill, { amountMinor, currency }: Terms): Omit<Closing, 'terms'> {
  const { status, reason } = bill.closing ?? bill;
  if (amountMinor === 0) return { status: 'skipped', reason: { code: 'credited' } };
  if (status === 'held' || status === 'failed' || status === 'cancelled') return { status, reason };
  if (amountMinor < minimumChargeMinor(currency)) {
    return { status: 'cancelled', reason: { code: 'carried' } };
  }
  // The grant's entry must cover the payment in flight, so the rest needs an approval of its own.
  if (bill.status === 'unknown' || bill.status === 'processing') {
    return { status: 'held', reason: { code: 'skipped_in_flight' } };
  }
  return { status: 'pending', reason: null };
}

function corrected(bill: Bill, closing: Required<Closing>, nowMs: number): Bill {
  if (bill.paymentIntent !== null) return { ...bill, closing, dueAtMs: nowMs };
  const isDue = closing.status !== 'held' && !isFinal(closing.status);
  return {
    ...bill,
    ...closing,
    closing: null,
    dueAtMs: isDue ? nowMs : null,
    // A create that is under way on the old terms comes to nothing.
    createNumber: bill.createNumber + 1,
  };
}
