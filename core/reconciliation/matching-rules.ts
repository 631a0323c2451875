import type { Bill } from '../domain/bill.js';
import { type ListedPayment, movesMoney } from '../domain/listed-payment.js';

/**
 * Which of a bill's strays it should take as its own: one that succeeded, else one that is
 * processing, else (if it has no PaymentIntent) the likeliest to have been confirmed before.
 */
export function paymentToMatch(bill: Bill, strays: ListedPayment[]): ListedPayment | undefined {
  const paying = strays.find(({ status }) => status === 'succeeded') ?? strays.find(movesMoney);
  const awaitsIntent = bill.status === 'pending' || bill.status === 'needs_customer';
  if (paying || bill.paymentIntent !== null || !awaitsIntent) return paying;
  const fitting = strays.filter((stray) => stray.status !== 'canceled' && isSameSum(bill, stray));
  return fitting.find(({ charge }) => charge !== null) ?? fitting[0];
}

/** The bill, which has no live PaymentIntent, with this one as its own. */
export function adopt(bill: Bill, stray: ListedPayment, nowMs: number): Bill {
  const adopted = { ...bill, paymentIntent: stray.paymentIntent, paymentMethod: null };
  // An unpaid one may have an unanswered confirm behind it, so it is read before it is tried.
  if (!movesMoney(stray)) return { ...adopted, status: 'unknown', dueAtMs: nowMs };

  // The ledger records what was really taken. Other approved terms become a correction.
  const { amountMinor, currency } = stray;
  const correction = isSameSum(bill, stray) ? undefined : bill.terms;
  const paying = {
    ...adopted,
    terms: { ...bill.terms, amountMinor, currency },
    charge: stray.charge,
    reason: 'found in Stripe',
  };
  const { status, reason } = bill;
  const stopped =
    status === 'held' || status === 'failed' || status === 'cancelled' || status === 'skipped';
  const closing = { status: stopped ? status : 'pending', reason, terms: correction } as const;
  return stray.status === 'succeeded'
    ? { ...paying, status: 'paid', dueAtMs: null, closing: correction ? closing : null }
    : {
        ...paying,
        status: 'processing',
        dueAtMs: nowMs,
        closing: correction || stopped ? closing : bill.closing,
      };
}

function isSameSum({ terms }: Bill, stray: ListedPayment): boolean {
  return terms.amountMinor === stray.amountMinor && terms.currency === stray.currency;
}
