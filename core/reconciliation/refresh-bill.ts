import { recordOutcome } from '../collection/record-outcome.js';
import type { Context } from '../context.js';
import type { Bill } from '../domain/bill.js';
import { isNews } from '../domain/outcome.js';
import { type Reversals, applyReversals } from '../domain/reversals.js';
import { wasPaid } from '../domain/statuses.js';
import { noteLateOutcomes } from '../refunds/queries.js';
import { readIntent } from '../stripe/intents.js';
import { readReversals } from '../stripe/reversals.js';

export interface Refreshed {
  before: Bill;
  after: Bill;
}

/** Reads an unpaid bill's PaymentIntent from Stripe, and records whatever is new. */
export async function refreshPayment(
  context: Context,
  key: string,
): Promise<Refreshed | undefined> {
  // Read first: if the bill moves on while Stripe is asked, the answer is then known to be old.
  const bill = await context.bills.read(key);
  if (!bill?.paymentIntent || wasPaid(bill.status)) return undefined;
  const seen = await readIntent(context.gateway, bill.paymentIntent);
  return isNews(bill, seen) ? recordOutcome(context, bill, seen) : undefined;
}

/** Reads a paid bill's refunds and disputes from Stripe, and records them. */
export async function refreshReversals(
  context: Context,
  key: string,
): Promise<(Refreshed & Reversals) | undefined> {
  for (;;) {
    const before = await context.bills.read(key);
    if (!before?.paymentIntent || !wasPaid(before.status)) return undefined;
    const reversals = await readReversals(context.gateway, before.paymentIntent);
    const after = applyReversals(before, reversals);
    if (after === before || (await context.bills.save({ bill: after, version: before.version }))) {
      await noteLateOutcomes(context.database, reversals.refunds);
      return { before, after, ...reversals };
    }
  }
}
