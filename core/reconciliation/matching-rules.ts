import { isDeepStrictEqual } from 'node:util';
import type { Bill, Terms } from '../domain/bill.js';
import { referenceHash } from '../domain/invoice.js';
import { type ListedPayment, hashesOf, movesMoney } from '../domain/listed-payment.js';
import type { Money } from '../domain/money.js';

/** Whether the payment was made for this very bill. The key alone does not say so. */
export function isPaymentOf(bill: Bill, payment: ListedPayment): boolean {
  return termsPaidBy(bill, payment) !== undefined;
}

/** An unpaid PaymentIntent may be confirmed or cancelled only if it is for the approved amounts too. */
export function isOnSameTerms(bill: Bill, payment: ListedPayment): boolean {
  return isPaymentOf(bill, payment) && isDeepStrictEqual(asTaken(bill.terms, payment), bill.terms);
}

export function isSameSum(one: Money, other: Money): boolean {
  return one.amountMinor === other.amountMinor && one.currency === other.currency;
}

/**
 * Which of a bill's own unmatched payments to match: one that succeeded, else one that is
 * processing, else (if it has no PaymentIntent) the likeliest to have been confirmed before.
 */
export function paymentToMatch(bill: Bill, unmatched: ListedPayment[]): ListedPayment | undefined {
  const paying =
    unmatched.find(({ status }) => status === 'succeeded') ?? unmatched.find(movesMoney);
  const awaitsIntent = bill.status === 'pending' || bill.status === 'needs_customer';
  if (paying || bill.paymentIntent !== null || !awaitsIntent) return paying;
  return unmatched.find(({ charge }) => charge !== null) ?? unmatched[0];
}

/** The bill, which has no live PaymentIntent, with this one as its own. */
export function withPayment(bill: Bill, payment: ListedPayment, nowMs: number): Bill {
  const matched = { ...bill, paymentIntent: payment.id, paymentMethod: null };
  // An unpaid one may have an unanswered confirm behind it, so it is read before it is tried.
  if (!movesMoney(payment)) return { ...matched, status: 'unknown', dueAtMs: nowMs };

  // The ledger records what was really taken. Other approved terms become a correction.
  const approved = bill.closing?.terms ?? bill.terms;
  const terms = asTaken(termsPaidBy(bill, payment) ?? bill.terms, payment);
  const correction = isDeepStrictEqual(terms, approved) ? undefined : approved;
  const paying = {
    ...matched,
    terms,
    charge: payment.charge,
    reason: { code: 'found_in_stripe' } as const,
  };
  const { status, reason } = bill.closing ?? bill;
  const stopped =
    status === 'held' || status === 'failed' || status === 'cancelled' || status === 'skipped';
  const closing = { status: stopped ? status : 'pending', reason, terms: correction } as const;
  return payment.status === 'succeeded'
    ? { ...paying, status: 'paid', dueAtMs: null, closing: correction ? closing : null }
    : {
        ...paying,
        status: 'processing',
        dueAtMs: nowMs,
        closing: correction || stopped ? closing : null,
      };
}

/** A restored ledger may still await a correction that has since been made and paid. */
function termsPaidBy(bill: Bill, payment: ListedPayment): Terms | undefined {
  if (payment.billKey !== bill.key || payment.customer !== bill.customer) return undefined;
  return [bill.closing?.terms, bill.terms].find((terms) => terms && isFor(terms, payment));
}

function isFor(terms: Terms, payment: ListedPayment): boolean {
  if (terms.currency !== payment.currency) return false;
  const { invoices, references } = terms.details;
  if (invoices && payment.invoices) {
    return isSameSet(
      invoices.map(({ hash }) => hash),
      hashesOf(payment),
    );
  }
  // One side is from release 0.1.0, which kept only references and a sum.
  if (!references && !payment.references) return true;
  if (!references || !payment.references) return isSameSum(terms, payment);
  const listed = references.join(', ').split(', ').map(referenceHash);
  const paid = payment.references.map(referenceHash);
  if (!payment.referencesCut) return isSameSet(listed, paid);
  return isSameSum(terms, payment) && paid.every((hash) => listed.includes(hash));
}

/** The terms with the payment's amounts. A sum that cannot be divided makes its invoices one group. */
function asTaken(terms: Terms, payment: ListedPayment): Terms {
  const { amountMinor } = payment;
  const { invoices, ...undivided } = terms.details;
  if (!invoices || (!payment.invoices && amountMinor === terms.amountMinor)) {
    return { ...terms, amountMinor };
  }
  if (!payment.invoices && invoices.length > 1)
    return { ...terms, amountMinor, details: undivided };
  const taken = invoices.map((invoice) => {
    const share = payment.invoices?.find(({ hash }) => hash === invoice.hash);
    return { ...invoice, amountMinor: share?.amountMinor ?? amountMinor };
  });
  return { ...terms, amountMinor, details: { ...undivided, invoices: taken } };
}

function isSameSet(one: string[], other: string[]): boolean {
  return isDeepStrictEqual(new Set(one), new Set(other));
}
