import { WHOLE } from '../../domain/refund.js';
import type { LedgerBill, ListedRow, PlanTerms } from './customer.js';
import type { Identity, Share } from './identity.js';
import {
  asBilled,
  endedUnpaid,
  isCarried,
  isCollecting,
  isStillClosing,
  sumOf,
} from './known-bills.js';
import { type Verdict, allocationOf, isAdjustment } from './verdict.js';

/** The verdicts on a row whose invoice has been paid, or is being paid by a debit. */
export function judgePaid(
  row: ListedRow,
  { shares, recurrence }: Identity,
  paid: [Share, ...Share[]],
  terms: PlanTerms,
): Verdict[] {
  const [first] = paid;
  const amountOf = (some: Share[]): number => sumOf(some.map(({ allocation }) => allocation));
  const chargedMinor = amountOf(paid);
  const billed = asBilled(first.bill, { reference: row.reference, amountMinor: chargedMinor });
  if (paid.some(isBeingUndone))
    return [{ kind: 'reject', reason: { code: 'still_closing', ...billed } }];

  const adjustments = shares.filter(isAdjustment);
  const open = adjustments.find(({ bill }) => isCollecting(bill));
  const carried = adjustments.find(({ bill }) => isCarried(bill));
  const waived = adjustments.filter(({ bill }) => bill.status === 'skipped');
  const waivedMinor = terms.reopen ? 0 : amountOf(waived);
  const owedMinor = row.amountMinor - chargedMinor - waivedMinor;
  const excessMinor = chargedMinor - sumOf(paid.map(refundedFor)) - row.amountMinor;
  const whole = allocationOf(row, recurrence);
  const rest = {
    ...whole,
    amountMinor: owedMinor,
    totalMinor: row.amountMinor,
    taxMinor: undefined,
  };

  const isSameCurrency = paid.every(({ bill }) => bill.currency === row.currency);
  const leavePaid = paid.map(({ bill }): Verdict => ({ kind: 'leave', bill }));
  if (isSameCurrency && open?.allocation.amountMinor === owedMinor) {
    const goOn: Verdict = open.bill.isHere
      ? { kind: 'collect', allocation: rest, from: open }
      : { kind: 'leave', bill: open.bill };
    return [...leavePaid, goOn];
  }
  const isSquare = owedMinor === 0 || excessMinor === 0 || row.amountMinor === chargedMinor;
  if (isSameCurrency && carried?.allocation.amountMinor === owedMinor) {
    return [...leavePaid, { kind: 'collect', allocation: rest, from: carried }];
  }
  if (isSameCurrency && isSquare && !open && !(carried && terms.adjust)) return leavePaid;

  // Whatever is not decided here, the old amount is never tried again.
  const holds = [
    ...paid.filter(({ bill }) => bill.status === 'processing'),
    ...(open ? [open] : []),
  ]
    .filter(({ bill }) => bill.stored)
    .map((from): Verdict => {
      const isWhole = !isAdjustment(from) && isSameCurrency;
      return { kind: 'hold', from, allocation: isWhole ? whole : from.allocation };
    });
  const listed = { listedMinor: row.amountMinor, listedCurrency: row.currency };
  const moreMinor = isSameCurrency ? Math.max(row.amountMinor - chargedMinor, 0) : undefined;
  const isSettled = paid.every(({ bill }) => bill.stored?.status === 'paid');
  const mayAdjust = terms.adjust === true || (terms.reopen && waived.length > 0 && owedMinor > 0);
  if (!mayAdjust || !isSettled) {
    return [
      ...holds,
      { kind: 'reject', reason: { code: 'too_late', ...billed, ...listed }, owedMinor: moreMinor },
    ];
  }

  const refunds = excessMinor > 0 ? refundsOf(paid, excessMinor) : [];
  // The difference on a bill of 0.1.0 may have been collected under another series.
  const isUnclear =
    !isSameCurrency ||
    refunds === undefined ||
    paid.some(({ bill }) => bill.isGroup) ||
    (open !== undefined && !open.bill.isHere) ||
    adjustments.some(({ bill }) => isStillClosing(bill));
  if (isUnclear)
    return [
      ...holds,
      { kind: 'reject', reason: { code: 'not_adjustable', ...billed }, owedMinor: moreMinor },
    ];
  if (owedMinor > 0) {
    const from = open ?? carried ?? adjustments.findLast(({ bill }) => endedUnpaid(bill));
    return [...leavePaid, { kind: 'collect', allocation: rest, from }];
  }
  const from = open ?? carried;
  return [...leavePaid, ...refunds, ...(from ? [{ kind: 'withdraw', from } as const] : [])];
}

/** The whole of the invoice's share has gone back, or is on its way. */
export function isReturned(share: Share): boolean {
  const { status, stored } = share.bill;
  if (status === 'refunded' || status === 'disputed') return true;
  if (stored?.refunds?.some(({ part, undo }) => part === WHOLE && !undo)) return true;
  const named = stored?.refunds?.filter(({ invoice }) => invoice === share.allocation.hash) ?? [];
  return named.length > 0 && sumOf(named) >= share.allocation.amountMinor;
}

/** An undo waits on a debit in flight too, but approving that same debit again drops the refund. */
function isBeingUndone({ bill }: Share): boolean {
  return bill.status === 'paid' && bill.stored?.refunds?.some(({ undo }) => undo) === true;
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
