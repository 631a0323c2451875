import type { Passed } from '../core/collection/collect-bill.js';
import type { AttemptRef } from '../core/domain/bill.js';
import { type Outcome, isNews } from '../core/domain/outcome.js';
import { HOUR_MS } from '../core/platform/duration.js';
import { confirmIntent, readIntent } from '../core/stripe/intents.js';
import type { ActivityContext } from './context.js';

/** Stripe keeps an idempotency key for 24 hours at least. */
const KEY_LIFETIME_MS = 23 * HOUR_MS;

export async function charge(
  context: ActivityContext,
  ticket: AttemptRef,
): Promise<Outcome | Passed> {
  const committed = await context.bills.commitAttempt(ticket);
  return committed ? confirmIntent(context.gateway, committed) : resume(context, ticket);
}

/** Settles an attempt that an earlier try committed, and may or may not have sent. */
async function resume(
  { bills, gateway }: ActivityContext,
  ticket: AttemptRef,
): Promise<Outcome | Passed> {
  const bill = await bills.read(ticket.key);
  const { openAttempt, paymentIntent, paymentMethod } = bill ?? {};
  if (bill?.attempt !== ticket.attempt || !openAttempt || !paymentIntent || !paymentMethod) {
    return { kind: 'passed', runStopped: bill?.mayCharge === false };
  }
  const seen = await readIntent(gateway, paymentIntent);
  // The first send may never have left, so a resend is a new charge as far as a stop is concerned.
  if (isNews(bill, seen) || !bill.mayCharge || bill.closing !== null) return seen;
  if (bill.nowMs - openAttempt.committedAtMs > KEY_LIFETIME_MS) {
    return { kind: 'lost', reason: 'Stripe never answered, and may have forgotten the key' };
  }
  const { mandate } = bill.terms.details;
  const outcome = await confirmIntent(gateway, { ...bill, paymentIntent, paymentMethod, mandate });
  return outcome.kind === 'blocked' ? { ...outcome, neverSent: false } : outcome;
}
