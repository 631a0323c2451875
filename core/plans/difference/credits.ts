import { type Allocation, MAX_INVOICES_PER_BILL } from '../../domain/invoice.js';
import type { Reason } from '../../domain/reasons.js';
import {
  type Charge,
  type Item,
  type Setting,
  amountOf,
  isCredit,
  isToBeJudged,
} from './charges.js';
import type { ListedRow } from './customer.js';
import { describe } from './doubts.js';
import { type Share, agrees, sharesByHash } from './identity.js';
import {
  type KnownBill,
  asBilled,
  endedUnpaid,
  isClosedUnpaid,
  isRejectedRow,
  isStillClosing,
  sumOf,
} from './known-bills.js';
import { type Credit, renamedCredits } from './renamed-credits.js';
import type { Restated } from './rework.js';
import { type Judged, type Verdict, allocationOf, totalOf } from './verdict.js';

/**
 * Nets the source's credit notes against the charges, and says what becomes of the rest of each.
 * Charges that are not held come first. One that a rejected credit might reduce is held.
 */
export function applyCredits(charges: Charge[], restated: Restated[], setting: Setting): Judged[] {
  const rows = setting.customer.rows.filter(isCredit);
  if (rows.length === 0) return [];
  const byHash = sharesByHash(setting.bills);
  const redone = new Set(charges.filter(({ base }) => base?.isHere).map(({ base }) => base));
  const stillHeld = ({ bill, allocation }: Share): Allocation[] => {
    if (
      redone.has(bill) ||
      bill.status === 'refunded' ||
      isClosedUnpaid(bill) ||
      isReopened(bill, byHash, setting)
    )
      return [];
    const items =
      bill.status === 'processing' ? undefined : restated.find((each) => each.bill === bill)?.items;
    return items
      ? items.map((item) => item.allocation).filter(({ hash }) => hash === allocation.hash)
      : [allocation];
  };
  // A bill that is reworked keeps a credit that the source leaves out, if it keeps such invoices too.
  const kept = new Set(
    charges.flatMap(({ credits }) => credits.map(({ allocation }) => allocation.hash)),
  );
  const given = (share: Share): Allocation[] =>
    redone.has(share.bill) && kept.has(share.allocation.hash)
      ? [share.allocation]
      : stillHeld(share);
  const doubtAboutRenamed = renamedCredits(byHash, given, setting);
  const reject = (row: ListedRow, reason: Reason): Judged => {
    for (const charge of charges.filter(
      (each) => each.currency === row.currency && isToBeJudged(each),
    ))
      charge.findings.push({ code: 'credit_in_doubt', reference: row.reference });
    return { kind: 'reject', reason, row };
  };
  const inOrder = charges.toSorted(
    (a, b) => Math.sign(a.findings.length) - Math.sign(b.findings.length),
  );

  return rows.flatMap((row) => {
    const credit = identifyCredit(row, byHash.get(row.hash) ?? [], stillHeld, setting);
    if ('kind' in credit)
      return credit.kind === 'reject' ? reject(row, credit.reason) : { ...credit, row };
    const doubt = doubtAboutRenamed(credit);
    if (doubt) return reject(row, doubt);
    const leftMinor = spread(credit, inOrder);
    if (leftMinor === 0 && credit.openMinor > 0) return [];
    const reason = { code: leftMinor > 0 ? 'credit_left' : 'credit_used' } as const;
    return { kind: 'defer', reason, leftMinor, row };
  });
}

/** The items, with no more credit than their invoices can take. */
export function withinInvoices(items: Item[]): Item[] {
  let owedMinor = amountOf(items.filter(({ allocation }) => !isCredit(allocation)));
  return items.flatMap((item) => {
    const { allocation } = item;
    if (!isCredit(allocation)) return item;
    const takenMinor = Math.min(owedMinor, -allocation.amountMinor);
    owedMinor -= takenMinor;
    if (takenMinor === -allocation.amountMinor) return item;
    const part = {
      amountMinor: -takenMinor,
      totalMinor: totalOf(allocation),
    };
    return takenMinor > 0 ? { ...item, allocation: { ...allocation, ...part } } : [];
  });
}

function identifyCredit(
  row: ListedRow,
  shares: Share[],
  stillHeld: (share: Share) => Allocation[],
  setting: Setting,
): Credit | Verdict {
  const { terms } = setting;
  const skipped = shares.find(({ bill }) => isRejectedRow(bill) && bill.status === 'skipped');
  if (skipped && !terms.reopen) return { kind: 'leave', bill: skipped.bill };

  const billed = shares.filter(({ bill }) => !isRejectedRow(bill));
  const recurrenceOf = ({ allocation }: Share): number => allocation.recurrence ?? 0;
  const latest = billed.findLast(
    (share) => isCredit(share.allocation) && agrees(row, [share]) !== false,
  );
  if (latest === undefined) {
    // The reference is that of an invoice, or of a credit with another date.
    const namesake = terms.reopen || terms.allowReusedReferences ? undefined : billed.at(-1);
    const reason = namesake
      ? describe('reused_reference', namesake)
      : doubtAboutNewCredit(row, setting);
    const recurrence = Math.max(-1, ...billed.map(recurrenceOf)) + 1;
    const totalMinor = -row.amountMinor;
    return reason
      ? { kind: 'reject', reason }
      : { row, recurrence, totalMinor, openMinor: totalMinor };
  }

  const recurrence = recurrenceOf(latest);
  const own = billed.filter(
    (share) => recurrenceOf(share) === recurrence && isCredit(share.allocation),
  );
  const closing = own.find(({ bill }) => isStillClosing(bill) && endedUnpaid(bill) && !bill.isHere);
  if (closing)
    return {
      kind: 'reject',
      reason: { code: 'still_closing', ...asBilled(closing.bill, closing.allocation) },
    };
  const used = own.flatMap(stillHeld);
  const [listedMinor, usedMinor] = [-row.amountMinor, -sumOf(used)];
  const totalMinor = -totalOf(used.at(-1) ?? { hash: row.hash, amountMinor: 0 });
  if (listedMinor >= totalMinor && listedMinor >= usedMinor) {
    return { row, recurrence, totalMinor: listedMinor, openMinor: listedMinor - usedMinor };
  }
  // The source may also give what was left of it at any time.
  const isRemainder = used.some(
    (_, last) => totalMinor + sumOf(used.slice(0, last + 1)) === listedMinor,
  );
  if (isRemainder)
    return { row, recurrence, totalMinor, openMinor: Math.max(totalMinor - usedMinor, 0) };
  if (terms.reopen)
    return { row, recurrence, totalMinor: usedMinor + listedMinor, openMinor: listedMinor };
  const { reference, currency } = row;
  return {
    kind: 'reject',
    reason: { code: 'credit_changed', reference, amountMinor: usedMinor, currency },
  };
}

/** Its invoices are collected anew, so its credits are free again. */
function isReopened(
  bill: KnownBill,
  byHash: Map<string, Share[]>,
  { customer, terms }: Setting,
): boolean {
  if (bill.status !== 'skipped' && bill.status !== 'disputed') return false;
  return bill.allocations
    .filter((allocation) => !isCredit(allocation))
    .every(({ hash, recurrence = 0 }) =>
      terms.reopen
        ? customer.rows.some((row) => row.hash === hash)
        : byHash.get(hash)?.some(({ allocation }) => (allocation.recurrence ?? 0) > recurrence),
    );
}

/** Gives what is left. A PaymentIntent that is still live may yet be paid with its share. */
function spread({ row, recurrence, totalMinor, openMinor }: Credit, charges: Charge[]): number {
  const isThis = ({ hash }: Allocation): boolean => hash === row.hash;
  const reservedBy = ({ base }: Charge): number =>
    base?.isHere && base.stored?.hasLiveIntent
      ? -sumOf(base.allocations.filter(isThis).filter(isCredit))
      : 0;
  let leftMinor = openMinor;
  let reservedMinor = charges.reduce((sum, charge) => sum + reservedBy(charge), 0);
  for (const charge of charges) {
    const { items, credits, currency } = charge;
    if (
      leftMinor === 0 ||
      currency !== row.currency ||
      items.length + credits.length >= MAX_INVOICES_PER_BILL
    )
      continue;
    const ownMinor = reservedBy(charge);
    const takenMinor = Math.min(
      leftMinor - (reservedMinor - ownMinor),
      amountOf([...items, ...credits]),
    );
    if (takenMinor <= 0 || [...items, ...credits].some(({ allocation }) => isThis(allocation)))
      continue;
    const part = takenMinor === totalMinor ? {} : { totalMinor: -totalMinor, taxMinor: undefined };
    credits.push({
      row,
      allocation: { ...allocationOf(row, recurrence), amountMinor: -takenMinor, ...part },
    });
    leftMinor -= takenMinor;
    reservedMinor -= Math.min(ownMinor, takenMinor);
  }
  return leftMinor;
}

function doubtAboutNewCredit(row: ListedRow, { customer, terms }: Setting): Reason | undefined {
  const { reference, currency } = row;
  if (customer.absence) return { code: customer.absence, matchedBy: terms.matchedBy };
  if (terms.reopen) return undefined;
  const other = customer.otherCustomers?.find(
    ({ hash, isShared }) => hash === row.hash && !isShared,
  );
  if (other) {
    const { series, period } = other;
    return { code: 'other_customer', reference, customer: other.customer, series, period };
  }
  const inCurrency = (paid: { currency: string }): boolean => paid.currency === currency;
  const bills = customer.bills?.filter(inCurrency) ?? [];
  const refundsMinor = [
    ...[...bills, ...(customer.payments?.filter(inCurrency) ?? [])].map(
      (paid) => paid.refundedMinor,
    ),
    ...bills.flatMap(({ refunds }) => refunds ?? []).map((refund) => refund.amountMinor),
  ];
  const amountMinor = -row.amountMinor;
  return refundsMinor.includes(amountMinor)
    ? { code: 'credit_was_refunded', reference, amountMinor, currency }
    : undefined;
}
