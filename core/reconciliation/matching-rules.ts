import type { Bill } from '../domain/bill.js';
import { type ListedPayment, movesMoney } from '../domain/listed-payment.js';

/**
 * Which of a bill's unmatched payments to match: one that succeeded, else one that is
 * processing, else (if it has no PaymentIntent) the likeliest to have been confirmed before.
 */
export function paymentToMatch(bill: Bill, unmatched: ListedPayment[]): ListedPayment | undefined {
  const paying =
    unmatched.find(({ status }) => status === 'succeeded') ?? unmatched.find(movesMoney);
  const awaitsIntent = bill.status === 'pending' || bill.status === 'needs_customer';
  if (paying || bill.paymentIntent !== null || !awaitsIntent) return paying;
  const fitting = unmatched.filter(
    (payment) => payment.status !== 'canceled' && isSameSum(bill, payment),
  );
  return fitting.find(({ charge }) => charge !== null) ?? fitting[0];
}

/** The bill, which has no live PaymentIntent, with this one as its own. */
export function withPayment(bill: Bill, payment: ListedPayment, nowMs: number): Bill {
  const matched = { ...bill, paymentIntent: payment.id, paymentMethod: null };
  // An unpaid one may have an unanswered confirm behind it, so it is read before it is tried.
  if (!movesMoney(payment)) return { ...matched, status: 'unknown', dueAtMs: nowMs };

  // The ledger records what was really taken. Other approved terms become a correction.
  const { amountMinor, currency } = payment;
  const correction = isSameSum(bill, payment) ? undefined : bill.terms;
  const paying = {
    ...matched,
    terms: { ...bill.terms, amountMinor, currency },
    charge: payment.charge,
    reason: { code: 'found_in_stripe' } as const,
  };
  const { status, reason } = bill;
  const stopped =
    status === 'held' || status === 'failed' || status === 'cancelled' || status === 'skipped';
  const closing = { status: stopped ? status : 'pending', reason, terms: correction } as const;
  return payment.status === 'succeeded'
    ? { ...paying, status: 'paid', dueAtMs: null, closing: correction ? closing : null }
    : {
        ...paying,
        status: 'processing',
        dueAtMs: nowMs,
        closing: correction || stopped ? closing : bill.closing,
      };
}

function isSameSum({ terms }: Bill, payment: ListedPayment): boolean {
  return terms.amountMinor === payment.amountMinor && terms.currency === payment.currency;
}
