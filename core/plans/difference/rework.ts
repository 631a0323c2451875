import type { Reason } from '../../domain/reasons.js';
import {
  type Charge,
  type Item,
  type LooseItem,
  type Setting,
  amountOf,
  isCredit,
  newCharge,
} from './charges.js';
import { withinInvoices } from './credits.js';
import {
  type KnownBill,
  asDecided,
  asBilled,
  endedUnpaid,
  isCarried,
  isCollecting,
  isCredited,
  isRejectedRow,
} from './known-bills.js';
import { findingsIn, lastingFindings } from './lasting-holds.js';
import type { Judged } from './verdict.js';

/** Carries the verdicts out on the bills that have their invoices now. */

/** Invoices that are no longer collected, to be kept on a bill of their own. */
export interface Closed {
  status: 'skipped' | 'failed' | 'cancelled';
  reason: Reason | null;
  currency: string;
  items: Item[];
}

/** A bill that keeps its place, but stops or is held. */
export interface Restated {
  bill: KnownBill;
  status: KnownBill['status'];
  reason: Reason | null;
  /** Absent if its terms stay. */
  items?: Item[];
  /** The bill whose terms it takes instead. */
  becomes?: KnownBill;
  verdicts: Judged[];
}

export interface Rework {
  charges: Charge[];
  loose: LooseItem[];
  closed: Closed[];
  restated: Restated[];
  /** Closed bills whose invoices are collected on another. */
  vacated: KnownBill[];
  rejected: Judged[];
}

export function rework(verdicts: Judged[], setting: Setting): Rework {
  const work: Rework = {
    charges: [],
    loose: [],
    closed: [],
    restated: [],
    vacated: [],
    rejected: [],
  };
  const byBill = new Map<KnownBill | undefined, Judged[]>();
  for (const verdict of verdicts) {
    if (!['collect', 'stop', 'withdraw', 'hold'].includes(verdict.kind)) continue;
    const bill = 'from' in verdict ? verdict.from?.bill : undefined;
    byBill
      .set(bill, byBill.get(bill) ?? [])
      .get(bill)
      ?.push(verdict);
  }
  for (const bill of setting.bills) {
    if (!byBill.has(bill) && isDrawnIn(bill, verdicts, setting)) byBill.set(bill, []);
  }
  for (const [bill, own] of byBill) {
    if (bill?.payment) adoptUnpaid(bill, own, work, setting);
    else if (bill?.lostKeyTo && bill.isHere && bill.status !== 'processing')
      abandon(bill, own, work);
    else if (bill && isAmendable(bill, own)) amend(bill, own, work, setting);
    else if (bill && !endedUnpaid(bill)) restate(bill, own, work, setting);
    else takeOver(bill, own, work, setting);
  }
  return work;
}

/** A carried invoice joins the series' next charge, and a credit reaches any unpaid bill of the run. */
function isDrawnIn(bill: KnownBill, verdicts: Judged[], { customer, terms }: Setting): boolean {
  if (isCarried(bill)) {
    return (
      bill.series === terms.series &&
      bill.period <= terms.period &&
      verdicts.some(({ kind, row }) => kind === 'collect' && row.currency === bill.currency)
    );
  }
  const isUnpaid = bill.isHere && isCollecting(bill) && !isRejectedRow(bill) && !bill.isUnresolved;
  const bearsOn = (row: Setting['customer']['rows'][number]): boolean =>
    (isCredit(row) && row.currency === bill.currency) ||
    bill.allocations.some((allocation) => isCredit(allocation) && allocation.hash === row.hash);
  return isUnpaid && customer.rows.some(bearsOn);
}

function isAmendable(bill: KnownBill, verdicts: Judged[]): boolean {
  if (!bill.isHere || bill.status === 'processing') return false;
  if (isCarried(bill) || isCredited(bill)) return bill.stored?.hasLiveIntent === true;
  const isCollected = verdicts.length === 0 || verdicts.some(({ kind }) => kind === 'collect');
  return isCollected || (isCollecting(bill) && !verdicts.some(({ kind }) => kind === 'hold'));
}

/** The bill's invoices that no verdict is about. */
function untouched(bill: KnownBill, verdicts: Judged[]): Item[] {
  const judged = verdicts.flatMap(
    (verdict) => ('from' in verdict && verdict.from?.allocation) || [],
  );
  return bill.allocations
    .filter((allocation) => !judged.includes(allocation))
    .map((allocation) => ({ allocation }));
}

/** A source that leaves out one of a bill's invoices says nothing of the credits that went with it. */
function keptCredits(rest: Item[], { customer }: Setting): Item[] {
  if (rest.every(({ allocation }) => isCredit(allocation))) return [];
  const isRelisted = (hash: string): boolean =>
    customer.rows.some((row) => row.hash === hash && row.settled !== 'paid');
  return rest.filter(({ allocation }) => isCredit(allocation) && !isRelisted(allocation.hash));
}

function isSameAmount(verdict: Judged): boolean {
  return (
    verdict.kind === 'collect' &&
    verdict.allocation.amountMinor === verdict.from?.allocation.amountMinor
  );
}

function amend(bill: KnownBill, verdicts: Judged[], work: Rework, setting: Setting): void {
  const rest = untouched(bill, verdicts);
  const unlisted = rest.filter(({ allocation }) => !isCredit(allocation));
  // Reopening a bill does not reopen those of its invoices that the source leaves out.
  const isOwedStill = isCollecting(bill) || isCarried(bill);
  const kept = isOwedStill ? unlisted : [];
  if (!isOwedStill && unlisted.length > 0) {
    const status = bill.status === 'failed' ? 'failed' : 'cancelled';
    work.closed.push({ status, reason: bill.reason, currency: bill.currency, items: unlisted });
  }
  const going = verdicts.filter((verdict) => verdict.kind === 'collect' || verdict.kind === 'hold');
  if (kept.length + going.length === 0) {
    restate(bill, verdicts, work, setting);
    return;
  }

  const staysInCurrency =
    kept.length > 0 ||
    going.some(({ kind, row }) => kind === 'hold' || row.currency === bill.currency);
  const currency = staysInCurrency ? bill.currency : (going[0]?.row.currency ?? bill.currency);
  const charge = newCharge(currency, [...kept], { base: bill });
  for (const verdict of going) {
    const { allocation, row } = verdict;
    if (verdict.kind === 'hold') charge.findings.push(listedOtherwise(verdict, setting));
    if (row.currency === currency || verdict.kind === 'hold')
      charge.items.push({ allocation, row });
    else if (!bill.stored?.hasLiveIntent)
      work.loose.push({ allocation, row, currency: row.currency, findings: [] });
    else
      work.rejected.push({
        kind: 'reject',
        row,
        reason: {
          code: 'still_closing',
          ...asBilled(bill, verdict.from?.allocation ?? allocation),
        },
      });
  }
  if (isOwedStill)
    charge.credits = withinInvoices([...charge.items, ...keptCredits(rest, setting)]).slice(
      charge.items.length,
    );
  // A bill that only a credit has drawn in stays held, whatever for.
  const isOnlyCredited = verdicts.length === 0 && bill.status === 'held';
  const lasting = isOnlyCredited
    ? findingsIn(bill.reason)
    : lastingFindings(bill, verdicts.every(isSameAmount), setting);
  if (charge.findings.length === 0) charge.findings.push(...lasting);
  work.charges.push(charge);
  recordStops(bill, verdicts, work);
}

/** For a bill of another run, or a debit in flight. It never goes on without an operator. */
function restate(bill: KnownBill, verdicts: Judged[], work: Rework, setting: Setting): void {
  const holds = verdicts.filter((verdict) => verdict.kind === 'hold');
  const stops = verdicts.filter((verdict) => verdict.kind === 'stop');
  const rest = untouched(bill, verdicts);
  const [first] = verdicts;
  if (first === undefined) return;
  if (holds.length === 0 && rest.every(({ allocation }) => isCredit(allocation))) {
    const reason = stops[0]?.reason ?? { code: 'adjustment_withdrawn' };
    const status = stops.length > 0 ? 'skipped' : 'cancelled';
    const isAsItWas =
      rest.length === 0 &&
      stops.every(
        ({ allocation, from }) => allocation.amountMinor === from?.allocation.amountMinor,
      );
    const items = isAsItWas ? undefined : stops;
    work.restated.push({ bill, status, reason, items, verdicts });
    return;
  }
  // What an earlier plan took off a debit stays off.
  const standing = rest.flatMap(({ allocation: own }) => {
    const allocation = asDecided(bill, own);
    return allocation ? { allocation } : [];
  });
  const items = bill.isUnresolved ? undefined : withinInvoices([...standing, ...holds]);
  const reason: Reason =
    bill.status === 'processing' && bill.isHere
      ? { code: 'changed_during_debit' }
      : listedOtherwise(first, setting);
  work.restated.push(heldUnlessCredited({ bill, status: 'held', reason, items, verdicts }));
  recordStops(bill, verdicts, work);
}

function heldUnlessCredited(held: Restated): Restated {
  const isCovered = held.items !== undefined && amountOf(held.items) === 0;
  return isCovered ? { ...held, status: 'skipped', reason: { code: 'credited' } } : held;
}

/** The unpaid bills that the source leaves with other runs, for any credit that is left to reach. */
export function chargesElsewhere(verdicts: Judged[], work: Rework, setting: Setting): Charge[] {
  const left = new Map(
    verdicts.flatMap((verdict) => (verdict.kind === 'leave' ? [[verdict.bill, verdict]] : [])),
  );
  return [...left].flatMap(([bill, verdict]) => {
    const isRestated = work.restated.some((each) => each.bill === bill);
    if (bill.isHere || !isCollecting(bill) || bill.isGroup || isRestated) return [];
    const findings = [listedOtherwise(verdict, setting)];
    return newCharge(bill.currency, untouched(bill, []), { base: bill, findings });
  });
}

/** Such a bill is held for what is left, if a credit has reached it. */
export function restateCredited({ base, items, credits, findings }: Charge): Restated[] {
  if (base === undefined || credits.length === 0) return [];
  const reason = findings[0] ?? null;
  return [
    heldUnlessCredited({
      bill: base,
      status: 'held',
      reason,
      items: [...items, ...credits],
      verdicts: [],
    }),
  ];
}

/** For new invoices, and those of a bill that has ended unpaid and stays so. */
function takeOver(
  bill: KnownBill | undefined,
  verdicts: Judged[],
  work: Rework,
  setting: Setting,
): void {
  const rest = bill ? untouched(bill, verdicts) : [];
  const stops = verdicts.filter((verdict) => verdict.kind === 'stop');
  if (bill && stops[0] && stops.length === verdicts.length && rest.length === 0) {
    work.restated.push({ bill, status: 'skipped', reason: stops[0].reason, verdicts });
    return;
  }
  for (const verdict of verdicts.filter((each) => each.kind === 'collect')) {
    const { allocation, row, finding } = verdict;
    const lasting = bill ? lastingFindings(bill, isSameAmount(verdict), setting) : [];
    const findings = finding ? [finding, ...lasting] : lasting;
    work.loose.push({ allocation, row, currency: row.currency, findings });
  }
  if (bill && isCarried(bill)) {
    const carried = [
      ...rest.filter(({ allocation }) => !isCredit(allocation)),
      ...keptCredits(rest, setting),
    ];
    work.loose.push(
      ...withinInvoices(carried).map((item) => ({
        ...item,
        currency: bill.currency,
        findings: [],
      })),
    );
  }
  if (bill) work.vacated.push(bill);
  recordStops(bill, verdicts, work);
}

/**
 * The bill can never be paid, so its invoices go on another once its PaymentIntent is cancelled. It
 * takes the terms of the payment that has its key, which the run then matches to it.
 */
function abandon(bill: KnownBill, verdicts: Judged[], work: Rework): void {
  const reason = { code: 'key_taken' } as const;
  const becomes = bill.stored?.hasLiveIntent ? undefined : bill.lostKeyTo;
  work.restated.push({ bill, status: 'cancelled', reason, becomes, verdicts: [] });
  const items = untouched(bill, verdicts).filter(({ allocation }) => !isCredit(allocation));
  if (becomes && items.length > 0) {
    work.closed.push({ status: 'cancelled', reason, currency: bill.currency, items });
  }
  for (const { allocation, row, from } of verdicts.filter(
    (verdict) => verdict.kind === 'collect',
  )) {
    if (bill.stored?.hasLiveIntent) {
      const billed = asBilled(bill, from?.allocation ?? allocation);
      work.rejected.push({ kind: 'reject', row, reason: { code: 'still_closing', ...billed } });
    } else {
      work.loose.push({ allocation, row, currency: row.currency, findings: [] });
    }
  }
  // What that payment is for needs no other record.
  const others = verdicts.filter(
    ({ row }) => !becomes?.allocations.some(({ hash }) => hash === row.hash),
  );
  recordStops(bill, others, work);
}

/** Another ledger's unpaid PaymentIntent becomes this run's only if it is for just these invoices. */
function adoptUnpaid(bill: KnownBill, verdicts: Judged[], work: Rework, setting: Setting): void {
  const { customer } = setting;
  const items = verdicts.filter((verdict) => verdict.kind === 'collect');
  const isWhole = untouched(bill, verdicts).every(({ allocation }) => isCredit(allocation));
  const isFree =
    !customer.bills?.some(({ key }) => key === bill.key) &&
    !work.charges.some(({ key }) => key === bill.key);
  if (
    bill.isHere &&
    isWhole &&
    isFree &&
    items.every(({ row }) => row.currency === bill.currency)
  ) {
    work.charges.push(newCharge(bill.currency, items, { key: bill.key }));
  } else {
    takeOver(undefined, verdicts, work, setting);
  }
}

function recordStops(bill: KnownBill | undefined, verdicts: Judged[], work: Rework): void {
  for (const stop of verdicts.filter((verdict) => verdict.kind === 'stop')) {
    const currency = bill?.currency ?? stop.row.currency;
    work.closed.push({ status: 'skipped', reason: stop.reason, currency, items: [stop] });
  }
}

function listedOtherwise({ row }: Judged, { terms }: Setting): Reason {
  return {
    code: 'listed_otherwise',
    reference: row.reference,
    series: terms.series,
    period: terms.period,
  };
}
