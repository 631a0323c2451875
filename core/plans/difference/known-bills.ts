import type { Details } from '../../domain/bill.js';
import {
  type Allocation,
  isSameInvoice,
  referenceHash,
  unreferencedHash,
} from '../../domain/invoice.js';
import { type ListedPayment, movesMoney } from '../../domain/listed-payment.js';
import type { Money } from '../../domain/money.js';
import type { Reason } from '../../domain/reasons.js';
import { type RunName, runLabel } from '../../domain/run.js';
import { type Status, isFinal } from '../../domain/statuses.js';
import type { Customer, LedgerBill, ListedRow } from './customer.js';

/** A bill of this ledger, or one that another ledger left in Stripe, as it is about to stand. */
export interface KnownBill extends RunName, Money {
  key: string;
  status: Status;
  reason: Reason | null;
  details: Details;
  allocations: Allocation[];
  /** It is of the run that is being planned. */
  isHere: boolean;
  /** Release 0.1.0 made it, and kept only its references and its sum. */
  isGroup: boolean;
  /** A group whose sum the source does not account for, invoice by invoice. */
  isUnresolved: boolean;
  /** How much of such a group the source lists: each invoice, and whether as settled. */
  listing?: 'whole' | 'settled';
  /** Another ledger's payment under its key, for other invoices. The vault lets a key be paid once. */
  lostKeyTo?: KnownBill;
  /** One of these two is set. */
  stored?: LedgerBill;
  payment?: ListedPayment;
}

/** The customer's bills, less those whose payment was undone with its whole period. */
export function knownBills(customer: Customer, run: RunName): KnownBill[] {
  const stored = (customer.bills ?? []).filter((bill) => !isUndone(bill));
  const own = stored.map((bill) => fromLedger(bill, customer.rows, run));
  const ownIntents = new Set(customer.bills?.flatMap(({ intents }) => intents));
  const others = (customer.payments ?? [])
    .filter(({ id }) => !ownIntents.has(id))
    .flatMap((payment) => fromStripe(payment, customer.rows, run) ?? []);
  for (const bill of own) {
    bill.lostKeyTo = others.find(
      (other) =>
        other.key === bill.key &&
        other.payment &&
        movesMoney(other.payment) &&
        !isForSameInvoices(bill, other),
    );
  }
  return [...own, ...others];
}

function isForSameInvoices(one: KnownBill, other: KnownBill): boolean {
  const listOf = ({ currency, allocations }: KnownBill): string =>
    [currency, ...allocations.map(({ hash }) => hash).sort()].join();
  return listOf(one) === listOf(other);
}

export function isRejectedRow({ stored }: KnownBill): boolean {
  return stored?.isRejectedRow === true;
}

/** This ledger is collecting it, or holds it, and it can still be stopped. */
export function isCollecting({ stored, status }: KnownBill): boolean {
  return stored !== undefined && !isFinal(status) && status !== 'processing';
}

/** The same, or a debit in flight, which would be tried again if it failed. */
export function mayBeCharged({ stored, status }: KnownBill): boolean {
  return stored !== undefined && !isFinal(status);
}

/** It is to end unpaid, but its PaymentIntent may yet be paid. */
export function isStillClosing({ stored, status }: KnownBill): boolean {
  return stored?.hasLiveIntent === true && !isFinal(stored.status) && isFinal(status);
}

/** The invoice as it stands on the terms that wait for a debit in flight. Nothing, if they leave it out. */
export function asDecided({ stored }: KnownBill, allocation: Allocation): Allocation | undefined {
  const decided = stored?.closing?.terms?.details.invoices;
  return decided ? decided.find((each) => isSameInvoice(each, allocation)) : allocation;
}

/** A plan or a skip has decided that a debit in flight is not tried again for this invoice. */
export function isTakenOff(bill: KnownBill, allocation: Allocation): boolean {
  return asDecided(bill, allocation) === undefined || bill.stored?.closing?.status === 'skipped';
}

export function endedUnpaid({ status }: KnownBill): boolean {
  return status === 'failed' || status === 'cancelled';
}

/** It has ended unpaid, and no PaymentIntent can change that. */
export function isClosedUnpaid(bill: KnownBill): boolean {
  return endedUnpaid(bill) && !isStillClosing(bill);
}

export function isCarried({ status, reason }: KnownBill): boolean {
  return status === 'cancelled' && hasCode(reason, 'carried');
}

export function isCredited({ status, reason }: KnownBill): boolean {
  return status === 'cancelled' && hasCode(reason, 'credited');
}

export function hasCode(reason: Reason | null, code: string): boolean {
  return reason !== null && typeof reason !== 'string' && reason.code === code;
}

export function sumOf(amounts: { amountMinor: number }[]): number {
  return amounts.reduce((sum, { amountMinor }) => sum + amountMinor, 0);
}

/** What is said of an invoice that a bill has, in a reason. */
export function asBilled(
  { series, period, currency, status }: KnownBill,
  { reference, amountMinor }: Pick<Allocation, 'reference' | 'amountMinor'>,
): RunName & Money & { reference?: string; status: Status } {
  return { series, period, reference, amountMinor, currency, status };
}

function isUndone({ status, refunds }: LedgerBill): boolean {
  return status === 'refunded' && refunds?.some(({ undo }) => undo) === true;
}

function fromLedger(stored: LedgerBill, rows: ListedRow[], run: RunName): KnownBill {
  // A debit in flight cannot be stopped, so it stands as it is whatever has been decided.
  const isSettled = isFinal(stored.status) || stored.status === 'processing';
  const closing = isSettled ? null : stored.closing;
  const { amountMinor, currency, details } = closing?.terms ?? stored;
  const bill = {
    key: stored.key,
    series: stored.series,
    period: stored.period,
    status: (isSettled ? null : stored.closesAs) ?? closing?.status ?? stored.status,
    reason: closing?.reason ?? stored.reason,
    amountMinor,
    currency,
    details,
    isHere: runLabel(stored) === runLabel(run),
    stored,
  };
  const known = { ...bill, ...allocate(bill, rows) };
  return isCreditedAndRelisted(known, rows) ? { ...known, status: 'cancelled' } : known;
}

/** Nothing was paid on a bill that credits covered, so its run's next source works it out afresh. */
function isCreditedAndRelisted(bill: KnownBill, rows: ListedRow[]): boolean {
  if (!bill.isHere || bill.status !== 'skipped' || !hasCode(bill.reason, 'credited')) return false;
  const owed = new Set(
    rows.filter((row) => !row.settled && row.amountMinor > 0).map(({ hash }) => hash),
  );
  return bill.allocations.every(({ hash, amountMinor }) => amountMinor < 0 || owed.has(hash));
}

function fromStripe(
  payment: ListedPayment,
  rows: ListedRow[],
  run: RunName,
): KnownBill | undefined {
  const { billKey: key, amountMinor, currency } = payment;
  if (key === null || payment.run === null) return undefined;
  const isHere = runLabel(payment.run) === runLabel(run);
  const listed = rows.filter((row) => row.currency === currency && !row.settled);
  // A list that was cut short is made whole by a source that adds up to the payment.
  const isWholeSource = payment.referencesCut && isHere && sumOf(listed) === amountMinor;
  const references = isWholeSource
    ? listed.flatMap(({ reference }) => reference ?? [])
    : (payment.references ?? undefined);
  const byHash = new Map(references?.map((reference) => [referenceHash(reference), reference]));
  const invoices = payment.invoices?.map((share) => ({
    ...share,
    reference: byHash.get(share.hash),
  }));
  const bill = {
    key,
    ...payment.run,
    status: statusOf(payment),
    reason: null,
    // A skip may have been of only some of the bill.
    amountMinor: payment.skipped && invoices ? Math.max(sumOf(invoices), 0) : amountMinor,
    currency,
    details: { references, invoices },
    isHere,
    payment,
  };
  return { ...bill, ...allocate(bill, rows) };
}

function statusOf(payment: ListedPayment): Status {
  if (payment.skipped) return 'skipped';
  if (!movesMoney(payment)) return 'pending';
  if (payment.status === 'processing') return 'processing';
  if (payment.disputed) return 'disputed';
  return payment.refundedMinor >= payment.amountMinor ? 'refunded' : 'paid';
}

/** A group of several takes its amounts from a source that lists all of it, at its sum. */
function allocate(
  bill: RunName & Money & { details: Details },
  rows: ListedRow[],
): Pick<KnownBill, 'allocations' | 'isGroup' | 'isUnresolved' | 'listing'> {
  const { invoices, references = [], description } = bill.details;
  if (invoices) return { allocations: invoices, isGroup: false, isUnresolved: false };
  if (references.length <= 1) {
    const [reference] = references;
    const hash = reference ? referenceHash(reference) : unreferencedHash(bill, bill.currency);
    const allocations = [{ hash, reference, description, amountMinor: bill.amountMinor }];
    return { allocations, isGroup: true, isUnresolved: false };
  }
  const listed = new Map(
    rows.filter(({ currency }) => currency === bill.currency).map((row) => [row.hash, row]),
  );
  const allocations = references.map((reference) => {
    const hash = referenceHash(reference);
    return { hash, reference, amountMinor: listed.get(hash)?.amountMinor ?? 0 };
  });
  const own = allocations.flatMap(({ hash }) => listed.get(hash) ?? []);
  if (own.length < allocations.length) return { allocations, isGroup: true, isUnresolved: true };
  const listing = own.every((row) => row.settled ?? row.amountMinor === 0) ? 'settled' : 'whole';
  return { allocations, isGroup: true, isUnresolved: sumOf(own) !== bill.amountMinor, listing };
}
