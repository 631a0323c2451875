import { minimumChargeMinor } from '../../domain/currencies.js';
import type { Allocation } from '../../domain/invoice.js';
import {
  type ListedPayment,
  type SuspectedPayment,
  isLive,
  movesMoney,
  sharedInvoices,
  suspectedPayments,
} from '../../domain/listed-payment.js';
import { suspectedDuplicate } from '../../domain/payment-reasons.js';
import type { Reason } from '../../domain/reasons.js';
import type { Customer, PlanTerms } from './customer.js';
import { type KnownBill, isRejectedRow, sumOf } from './known-bills.js';

/** A rise of under this many times Stripe's minimum charge (so 50 USD) is never large. */
const SMALL_RISE_MINIMUMS = 100;

/** The invoices that one charge would pay. */
export interface Debt {
  currency: string;
  invoices: Allocation[];
  /** Their sum, and that sum less the customer's credits. */
  sumsMinor: number[];
  /** The key of a bill in Stripe that is this very charge. */
  ownKey?: string;
}

export interface Finding {
  reason: Reason;
  /** The hashes of the invoices that it bears on. */
  hashes: string[];
}

export interface Suspicions {
  findings: Finding[];
  /** The payments that would be findings, had the plan not accepted them. */
  accepted: string[];
}

/** Another ledger's bill. */
type Foreign = KnownBill & { payment: ListedPayment };

export function smallRiseMinor(currency: string): number {
  return minimumChargeMinor(currency) * SMALL_RISE_MINIMUMS;
}

/** What the guards find. The likeliest double charges come first. */
export function suspect(
  debt: Debt,
  customer: Customer,
  bills: KnownBill[],
  terms: PlanTerms,
): Suspicions {
  const foreign = bills
    .filter(({ key }) => key !== debt.ownKey)
    .flatMap((bill) => (bill.payment ? { ...bill, payment: bill.payment } : []));
  const sharesInvoice = ({ payment }: Foreign): string[] =>
    sharedInvoices({ ...debt, amountMinor: 0 }, payment);
  // An operator has said that these references are new debts.
  const isSaidToBeNew = terms.reopen === true || terms.allowReusedReferences;
  const underSameReference = foreign
    .filter((bill) => isSaidToBeNew && !isLive(bill.payment) && sharesInvoice(bill).length > 0)
    .map(({ payment }) => payment.id);
  const payments = otherPayments(debt, customer, bills, foreign, terms).filter(
    ({ payment, match }) =>
      !(underSameReference.includes(payment.id) && (terms.reopen || match === 'invoice')),
  );
  const duplicates: Finding[] = [
    ...payments.map((found) => ({ hashes: found.hashes, reason: suspectedDuplicate([found]) })),
    ...equalBills(debt, bills, terms),
    ...billedByStripe(debt, customer),
  ];
  const { id, earlierMatch: earlier, equalSkippedRow: label } = customer;
  const isUnbilled = !bills.some(
    (bill) => bill.isHere && !isRejectedRow(bill) && bill.status !== 'held',
  );
  const ofAll = (reason: Reason): Finding => ({ reason, hashes: hashesOf(debt.invoices) });
  if (label !== null && isUnbilled) duplicates.push(ofAll({ code: 'equal_skipped_row', label }));
  const findings: Finding[] = terms.allowLookAlikes ? [] : duplicates;
  for (const bill of foreign.filter(({ payment }) => isLive(payment))) {
    const reason = { code: 'open_in_other_ledger', paymentIntent: bill.payment.id } as const;
    if (sharesInvoice(bill).length > 0) findings.push({ reason, hashes: sharesInvoice(bill) });
  }
  if (earlier !== null && earlier !== id && !terms.allowChangedMatches) {
    findings.push(ofAll({ code: 'changed_match', customer: id, earlier }));
  }
  const jump = largeAmount(debt, customer, terms);
  if (jump) findings.push(ofAll(jump));
  const lookAlikes = terms.allowLookAlikes ? payments.map(({ payment }) => payment.id) : [];
  return { findings, accepted: [...underSameReference, ...lookAlikes] };
}

/** Payments that no bill of this ledger holds. */
function otherPayments(
  debt: Debt,
  customer: Customer,
  bills: KnownBill[],
  foreign: Foreign[],
  terms: PlanTerms,
): SuspectedPayment[] {
  if (customer.payments === null) return [];
  const outside = customer.payments.filter(({ run }) => run === null);
  const payments = [...outside, ...foreign.map(({ payment }) => payment)];
  // An invoice that was dropped is left out: this debt may be its reissue.
  const standing = bills.filter(
    (bill) =>
      bill.stored && !isRejectedRow(bill) && !['skipped', 'cancelled'].includes(bill.status),
  );
  const voided = customer.rows.filter(({ settled }) => settled && settled !== 'paid');
  const otherReferences = [
    ...standing.flatMap(({ allocations }) => allocations),
    ...customer.rows.filter(({ settled }) => !settled),
  ].flatMap(({ hash, reference }) =>
    voided.some((row) => row.hash === hash) ? [] : (reference ?? []),
  );
  const suspects = debt.sumsMinor.flatMap((amountMinor) =>
    suspectedPayments({ ...debt, amountMinor, otherReferences }, payments, terms.duplicatesSinceMs),
  );
  for (const bill of foreign.filter(({ status }) =>
    ['paid', 'processing', 'disputed'].includes(status),
  )) {
    const { payment } = bill;
    const isEarlierPeriod =
      bill.series === terms.series && payment.createdAtMs <= terms.earlierPeriodsByMs;
    if (payment.createdAtMs >= terms.duplicatesSinceMs && !isEarlierPeriod && !bill.isHere) {
      suspects.push({ payment, match: 'amount', hashes: equalInvoices(debt, bill) });
    }
    if (payment.referencesCut) {
      // Any invoice that is not known to be newer may be among those that were left off the list.
      const paidAt = new Date(payment.createdAtMs).toISOString();
      const older = debt.invoices.filter(({ issuedOn = '' }) => issuedOn <= paidAt);
      suspects.push({ payment, match: 'invoice', hashes: hashesOf(older) });
    }
  }
  return suspects.filter(({ hashes }) => hashes.length > 0);
}

/** This ledger's own bills, in other runs. */
function equalBills(debt: Debt, bills: KnownBill[], terms: PlanTerms): Finding[] {
  return bills.flatMap((bill) => {
    const { stored, series, period } = bill;
    if (!stored?.isRecent || bill.isHere || terms.reopen) return [];
    const hashes = equalInvoices(debt, bill);
    const reason = { code: 'equal_bill', series, period, paidOn: stored.paidOn } as const;
    return hashes.length > 0 ? { reason, hashes } : [];
  });
}

/** A bill that names other invoices than these is another debt, whatever its amount. */
function equalInvoices(
  debt: Debt,
  { currency, amountMinor, details, allocations }: KnownBill,
): string[] {
  const whole = debt.invoices.filter(({ totalMinor }) => totalMinor === undefined);
  const mayBeSame =
    details.references === undefined ||
    whole.some(
      ({ hash, reference }) => !reference || allocations.some((each) => each.hash === hash),
    );
  if (!mayBeSame || currency !== debt.currency) return [];
  const invoices = allocations.filter((each) => each.amountMinor > 0);
  return equalTo(debt, [amountMinor, sumOf(invoices), ...invoices.map((each) => each.amountMinor)]);
}

function billedByStripe(debt: Debt, { stripeDebts }: Customer): Finding[] {
  return (stripeDebts ?? []).flatMap(({ kind, id, number, amountsMinor, currency }) => {
    const names = [id, number].map((name) => name?.toLowerCase());
    const named = debt.invoices.filter(({ reference, sourceId }) =>
      [reference, sourceId].some((name) => name && names.includes(name.toLowerCase())),
    );
    const equal = currency === debt.currency ? equalTo(debt, amountsMinor) : [];
    const hashes = named.length > 0 ? hashesOf(named) : equal;
    return hashes.length > 0 ? { reason: { code: 'billed_by_stripe', kind, id }, hashes } : [];
  });
}

/** A series' first period has no last bill, so it is compared with what others have charged. */
function largeAmount(debt: Debt, customer: Customer, terms: PlanTerms): Reason | undefined {
  const inCurrency = ({ currency }: { currency: string }): boolean => currency === debt.currency;
  const recent =
    terms.lastPeriod === undefined ? customer.payments?.filter(movesMoney).filter(inCurrency) : [];
  const last =
    lastBilled(customer.earlierBills?.filter(inCurrency) ?? []) ??
    recent?.toSorted((a, b) => b.amountMinor - a.amountMinor)[0];
  if (last === undefined || terms.largeAmountFactor === undefined) return undefined;
  const amountMinor = sumOf(debt.invoices);
  const isLarge =
    amountMinor >= last.amountMinor * terms.largeAmountFactor &&
    amountMinor - last.amountMinor >= smallRiseMinor(debt.currency);
  const times = Math.floor(amountMinor / last.amountMinor);
  return isLarge
    ? { code: 'large_amount', times, period: 'period' in last ? last.period : null }
    : undefined;
}

function lastBilled(
  bills: { period: string; amountMinor: number }[],
): { period: string; amountMinor: number } | undefined {
  const period = bills
    .map((bill) => bill.period)
    .sort()
    .at(-1);
  if (period === undefined) return undefined;
  return { period, amountMinor: sumOf(bills.filter((bill) => bill.period === period)) };
}

/** All the invoices if an amount equals their sum, or else those that equal one. */
function equalTo({ invoices, sumsMinor }: Debt, amountsMinor: number[]): string[] {
  const isWhole = sumsMinor.some((sum) => amountsMinor.includes(sum));
  return hashesOf(
    invoices.filter(({ amountMinor }) => isWhole || amountsMinor.includes(amountMinor)),
  );
}

function hashesOf(invoices: Allocation[]): string[] {
  return invoices.map(({ hash }) => hash);
}
