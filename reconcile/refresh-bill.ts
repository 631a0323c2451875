import type { Bill } from '../billing/bill.js';
import { isNews } from '../billing/outcome.js';
import { type Reversals, applyReversals } from '../billing/reversals.js';
import { wasPaid } from '../billing/statuses.js';
import { recordOutcome } from '../ledger/record-outcome.js';
import { noteLateOutcomes } from '../ledger/refunds.js';
import { readIntent } from '../payments/intents.js';
import { readReversals } from '../payments/reversals.js';
import type { Books } from './books.js';

export interface Refreshed {
  before: Bill;
  after: Bill;
}

/** Reads an unpaid bill's PaymentIntent from Stripe, and records whatever is new. */
export async function refreshPayment(books: Books, key: string): Promise<Refreshed | undefined> {
  // Read first: if the bill moves on while Stripe is asked, the answer is then known to be old.
  const bill = await books.bills.read(key);
  if (!bill?.paymentIntent || wasPaid(bill.status)) return undefined;
  const seen = await readIntent(books.gateway, bill.paymentIntent);
  return isNews(bill, seen) ? recordOutcome(books, bill, seen) : undefined;
}

/** Reads a paid bill's refunds and disputes from Stripe, and records them. */
export async function refreshReversals(
  books: Books,
  key: string,
): Promise<(Refreshed & Reversals) | undefined> {
  for (;;) {
    const before = await books.bills.read(key);
    if (!before?.paymentIntent || !wasPaid(before.status)) return undefined;
    const reversals = await readReversals(books.gateway, before.paymentIntent);
    const after = applyReversals(before, reversals);
    if (after === before || (await books.bills.save({ bill: after, version: before.version }))) {
      await noteLateOutcomes(books.database, reversals.refunds);
      return { before, after, ...reversals };
    }
  }
}
