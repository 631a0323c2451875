import type { Bill } from '../domain/bill.js';
import { referenceHash, unreferencedHash } from '../domain/invoice.js';
import {
  type Debt,
  type ListedPayment,
  type SuspectedPayment,
  holdsMoney,
  isLive,
  movesMoney,
  sharedInvoices,
  suspectedPayments,
} from '../domain/listed-payment.js';
import { suspectedDuplicate } from '../domain/payment-reasons.js';
import type { Reason } from '../domain/reasons.js';
import { runLabel } from '../domain/run.js';
import { isOnSameTerms, isPaymentOf, isSameSum } from './matching-rules.js';

/** What the ledger knows of the payments by a bill's customer that none of its bills holds. */
export interface OtherPayments {
  payments: ListedPayment[];
  /** An equal amount is suspect from this time on. */
  sinceMs: number;
  /** The ids that the bill's releases were shown. */
  shown: string[];
  /** Those on the customer's bills, less any that was dropped: this bill may be its reissue. */
  references: string[];
}

/** The payments that may have paid the bill's debt, less those that an operator has accepted. */
export function duplicatesOf(bill: Bill, others: OtherPayments): SuspectedPayment[] {
  const debt = debtOf(bill);
  const paying = unaccepted(bill, others.payments).filter(holdsMoney);
  const suspects = suspectedPayments(
    { ...debt, otherReferences: others.references },
    paying,
    others.sinceMs,
  );
  const hashes = debt.invoices.map(({ hash }) => hash);
  const unnamed = paying
    .filter((payment) => !suspects.some((suspect) => suspect.payment === payment))
    .filter((payment) => mayBeSameDebt(bill, payment, others.sinceMs))
    .map((payment): SuspectedPayment => {
      return { payment, match: isPaymentOf(bill, payment) ? 'invoice' : 'amount', hashes };
    });
  return [...suspects, ...unnamed].filter(
    (suspect) => isCertain(bill, suspect) || !others.shown.includes(suspect.payment.id),
  );
}

/** Why the bill must not be tried, and the payments that say so. */
export function holdFor(
  bill: Bill,
  others: OtherPayments,
): { reason: Reason; payments: ListedPayment[] } | undefined {
  const duplicates = duplicatesOf(bill, others);
  const paid = duplicates.find((suspect) => isCertain(bill, suspect))?.payment;
  if (paid) {
    return { reason: { code: 'paid_by_other_ledger', paymentIntent: paid.id }, payments: [paid] };
  }

  // The vault lets a key be paid once, so the bill needs another from a new plan.
  const underKey = others.payments.find((each) => each.billKey === bill.key && movesMoney(each));
  if (underKey) {
    const reason = { code: 'key_paid_by_other_ledger', paymentIntent: underKey.id } as const;
    return { reason, payments: [underKey] };
  }

  const debt = debtOf(bill);
  const forSameInvoices = unaccepted(bill, others.payments).filter(
    (payment) => payment.billKey !== null && sharedInvoices(debt, payment).length > 0,
  );
  // No release accepts a live one: it may be paid at any moment.
  const live = forSameInvoices.find((payment) => isLive(payment) && !isSpare(bill, payment));
  if (live) {
    return { reason: { code: 'open_in_other_ledger', paymentIntent: live.id }, payments: [live] };
  }

  const skips = forSameInvoices
    .filter(({ skipped, id }) => skipped && !others.shown.includes(id))
    .map((payment) => ({ payment, match: 'skipped' as const }));
  const suspects = [...duplicates, ...skips];
  if (suspects.length === 0) return undefined;
  return { reason: suspectedDuplicate(suspects), payments: suspects.map(({ payment }) => payment) };
}

/** A bill of release 0.1.0 kept no amount for each invoice, so each stands for the whole. */
export function debtOf(bill: Bill): Debt {
  const { amountMinor, currency, details } = bill.terms;
  const invoices = details.invoices ??
    details.references?.map((reference) => {
      return { hash: referenceHash(reference), reference, amountMinor };
    }) ?? [{ hash: unreferencedHash(bill, currency), amountMinor }];
  return { amountMinor, currency, invoices };
}

function unaccepted({ terms }: Bill, payments: ListedPayment[]): ListedPayment[] {
  return payments.filter(({ id }) => !terms.details.shownPayments?.includes(id));
}

/** Another ledger's payment, where a lack of references leaves it open what was paid. */
function mayBeSameDebt(bill: Bill, payment: ListedPayment, sinceMs: number): boolean {
  const { billKey, run, references, referencesCut } = payment;
  if (billKey === null) return false;
  if (references && !referencesCut && bill.terms.details.references) return false;
  if (billKey === bill.key) return true;
  // A flat price is the same in each period of a series.
  if (run?.series === bill.series && run.period !== bill.period) return false;
  return isSameSum(bill.terms, payment) && payment.createdAtMs >= sinceMs;
}

/** The same invoice in the same run is the same debt, unless it was reopened or is being adjusted. */
function isCertain(bill: Bill, { payment, match, hashes }: SuspectedPayment): boolean {
  const isSameRun =
    payment.billKey === bill.key || (!!payment.run && runLabel(payment.run) === runLabel(bill));
  const isBilledAgain = (hash: string): boolean =>
    !!bill.terms.details.invoices?.some(
      (each) => each.hash === hash && (!!each.recurrence || each.totalMinor !== undefined),
    );
  return match === 'invoice' && isSameRun && !hashes.every(isBilledAgain);
}

/** This bill's own create leaves one that was never confirmed, if its answer is lost for a day. */
function isSpare(bill: Bill, payment: ListedPayment): boolean {
  return payment.charge === null && isOnSameTerms(bill, payment);
}
