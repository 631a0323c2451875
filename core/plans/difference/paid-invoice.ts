import { FIRST_ADJUSTMENT, WHOLE } from '../../domain/refund.js';
import type { Allocation } from '../../domain/invoice.js';
import type { Reason } from '../../domain/reasons.js';
import type { LedgerBill, LedgerRefund, ListedRow, PlanTerms } from './customer.js';
import type { Identity, Share } from './identity.js';
import {
  type KnownBill,
  asBilled,
  endedUnpaid,
  isCarried,
  isCollecting,
  isStillClosing,
  mayBeCharged,
  sumOf,
} from './known-bills.js';
import { type Verdict, allocationOf, isAdjustment, totalOf } from './verdict.js';

/** How a paid invoice stands against the amount that is now listed. */
interface Balance {
  row: ListedRow;
  paid: [Share, ...Share[]];
  adjustments: Share[];
  /** The adjustment that is still to be collected. */
  unpaid?: Share;
  isSameCurrency: boolean;
  /** What its payments came to, less what adjustments have given back. */
  chargedMinor: number;
  /** What is still to be charged, or else what is to be given back. */
  owedMinor: number;
  excessMinor: number;
  whole: Allocation;
  rest: Allocation;
}

/** The verdicts on a row whose invoice has been paid, or is being paid by a debit. */
export function judgePaid(
  row: ListedRow,
  identity: Identity,
  paid: [Share, ...Share[]],
  terms: PlanTerms,
): Verdict[] {
  const balance = balanceOf(row, identity, paid, terms);
  const { unpaid, owedMinor, excessMinor, rest } = balance;
  const leavePaid = paid.map(({ bill }): Verdict => ({ kind: 'leave', bill }));
  // Approving the same debit again drops the refund that an undo has waiting on it.
  if (paid.some(({ bill }) => bill.status === 'paid' && isBeingUndone(bill)))
    return hold(balance, 'still_closing');
  if (!balance.isSameCurrency) return hold(balance, terms.adjust ? 'not_adjustable' : 'too_late');

  if (unpaid?.allocation.amountMinor === owedMinor) {
    const isOwn = unpaid.bill.isHere || isCarried(unpaid.bill);
    return [
      ...leavePaid,
      isOwn
        ? { kind: 'collect', allocation: rest, from: unpaid }
        : { kind: 'leave', bill: unpaid.bill },
    ];
  }
  const isWaived = balance.adjustments.some(({ bill }) => bill.status === 'skipped');
  const mayAdjust = terms.adjust === true || (terms.reopen === true && isWaived && owedMinor > 0);
  const isAsCharged = !mayAdjust && row.amountMinor === amountOf(paid);
  const isUnsettled = paid.some(({ bill }) => bill.status === 'processing');
  // A refund that waits for a debit has given nothing back yet, and this plan may drop it.
  const isSquare = isUnsettled
    ? owedMinor === 0
    : (owedMinor <= 0 && excessMinor <= 0) || isAsCharged;
  if (isSquare && (!unpaid || (isCarried(unpaid.bill) && !mayAdjust))) return leavePaid;

  if (isUnsettled && (mayAdjust || paid.some(({ bill }) => isBeingUndone(bill))))
    return hold(balance, 'still_closing');
  // A later period's source that has an earlier total is far more likely to lag than to correct.
  const isEarlierTotal =
    paid.slice(0, -1).some(({ allocation }) => totalOf(allocation) === row.amountMinor) ||
    (paid.length === 1 && row.amountMinor === amountOf(paid));
  const isOwnPeriod = paid.some(({ bill }) => bill.isHere);
  if (isEarlierTotal && !(mayAdjust && isOwnPeriod)) return hold(balance, 'earlier_total');
  if (!mayAdjust) return hold(balance, 'too_late');

  const refunds = excessMinor > 0 ? refundsOf(paid, excessMinor) : [];
  if (refunds === undefined || !isAdjustable(balance)) return hold(balance, 'not_adjustable');
  if (owedMinor > 0) {
    const from = unpaid ?? balance.adjustments.findLast(({ bill }) => endedUnpaid(bill));
    return [...leavePaid, { kind: 'collect', allocation: rest, from }];
  }
  return [
    ...leavePaid,
    ...refunds,
    ...(unpaid ? [{ kind: 'withdraw', from: unpaid } as const] : []),
  ];
}

function balanceOf(
  row: ListedRow,
  { shares, recurrence }: Identity,
  paid: Balance['paid'],
  terms: PlanTerms,
): Balance {
  const adjustments = shares.filter(isAdjustment);
  const waived = terms.reopen ? [] : adjustments.filter(({ bill }) => bill.status === 'skipped');
  const chargedMinor = amountOf(paid) - sumOf(paid.flatMap(adjustmentRefunds));
  const owedMinor = row.amountMinor - chargedMinor - amountOf(waived);
  const whole = allocationOf(row, recurrence);
  return {
    row,
    paid,
    adjustments,
    unpaid: adjustments.find(({ bill }) => isCollecting(bill) || isCarried(bill)),
    isSameCurrency: paid.every(({ bill }) => bill.currency === row.currency),
    chargedMinor,
    owedMinor,
    excessMinor: amountOf(paid) - sumOf(paid.map(refundedFor)) - row.amountMinor,
    whole,
    rest: { ...whole, amountMinor: owedMinor, totalMinor: row.amountMinor, taxMinor: undefined },
  };
}

function isAdjustable({ paid, unpaid, adjustments, owedMinor }: Balance): boolean {
  // The difference on a bill of 0.1.0 may have been collected under another series.
  if (paid.some(({ bill }) => bill.isGroup || bill.stored === undefined)) return false;
  if (unpaid && isCollecting(unpaid.bill) && !unpaid.bill.isHere) return false;
  if (adjustments.some(({ bill }) => isStillClosing(bill))) return false;
  // A refund that has yet to be made may fail, so nothing is charged on the strength of it.
  return (
    owedMinor <= 0 || paid.flatMap(adjustmentRefunds).every(({ status }) => status === 'succeeded')
  );
}

/** Rejects the row. Whatever is decided later, the old amount is never tried again. */
function hold(
  { row, paid, unpaid, whole, chargedMinor, isSameCurrency }: Balance,
  code: 'too_late' | 'not_adjustable' | 'still_closing' | 'earlier_total',
): Verdict[] {
  const holds = [...paid, ...(unpaid ? [unpaid] : [])]
    .filter(({ bill }) => mayBeCharged(bill))
    .map((from): Verdict => ({
      kind: 'hold',
      from,
      allocation: isSameCurrency && !isAdjustment(from) ? whole : from.allocation,
    }));
  const billed = asBilled(paid[0].bill, { reference: row.reference, amountMinor: chargedMinor });
  const reason: Reason = {
    code,
    ...billed,
    listedMinor: row.amountMinor,
    listedCurrency: row.currency,
  };
  const isAllOwed = !isSameCurrency || paid.some(({ bill }) => isBeingUndone(bill));
  const owedMinor = isAllOwed ? undefined : Math.max(row.amountMinor - chargedMinor, 0);
  return [...holds, { kind: 'reject', reason, owedMinor }];
}

function amountOf(shares: Share[]): number {
  return sumOf(shares.map(({ allocation }) => allocation));
}

function adjustmentRefunds({ bill, allocation }: Share): LedgerRefund[] {
  const refunds = bill.stored?.refunds ?? [];
  return refunds.filter(
    ({ part, invoice }) => part >= FIRST_ADJUSTMENT && invoice === allocation.hash,
  );
}

/** The whole of the invoice's share has gone back, or is on its way. */
export function isReturned(share: Share): boolean {
  const { status, stored } = share.bill;
  // A payment that an adjustment has given back is still part of the invoice's sum.
  if (status !== 'disputed' && adjustmentRefunds(share).length > 0 && isAdjustment(share))
    return false;
  if (status === 'refunded' || status === 'disputed') return true;
  if (stored?.refunds?.some(({ part, undo }) => part === WHOLE && !undo)) return true;
  const named = stored?.refunds?.filter(({ invoice }) => invoice === share.allocation.hash) ?? [];
  return named.length > 0 && sumOf(named) >= share.allocation.amountMinor;
}

function isBeingUndone({ stored }: KnownBill): boolean {
  return stored?.refunds?.some(({ undo }) => undo) === true;
}

/** All that has gone back or been promised, whoever asked for it. */
function refundedOf({ refunds, refundedMinor }: LedgerBill): number {
  const unsent = refunds?.filter(({ status }) => status !== 'pending' && status !== 'succeeded');
  const sent = refunds?.filter((refund) => !unsent?.includes(refund));
  return Math.max(refundedMinor, sumOf(sent ?? [])) + sumOf(unsent ?? []);
}

function refundedFor({ bill, allocation }: Share): { amountMinor: number } {
  const { stored, payment, allocations } = bill;
  if (allocations.filter(({ amountMinor }) => amountMinor > 0).length === 1) {
    return { amountMinor: stored ? refundedOf(stored) : (payment?.refundedMinor ?? 0) };
  }
  const named = stored?.refunds?.filter(({ invoice }) => invoice === allocation.hash);
  return { amountMinor: sumOf(named ?? []) };
}

/** From the latest payment back. Undefined if they cannot give that much, or may have already. */
function refundsOf(paid: Share[], excessMinor: number): Verdict[] | undefined {
  const refunds: Verdict[] = [];
  let wantedMinor = excessMinor;
  for (const from of paid.toReversed()) {
    const { stored, allocations } = from.bill;
    if (stored === undefined) return undefined;
    const explained = allocations
      .filter(({ amountMinor }) => amountMinor > 0)
      .map((allocation) => refundedFor({ ...from, allocation }));
    if (sumOf(explained) !== refundedOf(stored)) return undefined;
    const amountMinor = Math.min(
      wantedMinor,
      from.allocation.amountMinor - refundedFor(from).amountMinor,
      stored.amountMinor - refundedOf(stored),
    );
    if (amountMinor > 0) refunds.push({ kind: 'refund', from, amountMinor });
    wantedMinor -= Math.max(amountMinor, 0);
  }
  return wantedMinor === 0 ? refunds : undefined;
}
