import { maximumChargeMinor } from '../../domain/currencies.js';
import { type Allocation, MAX_INVOICES_PER_BILL } from '../../domain/invoice.js';
import type { Reason } from '../../domain/reasons.js';
import type { Customer, ListedRow, PlanTerms } from './customer.js';
import { type KnownBill, hasCode, isCollecting, sumOf } from './known-bills.js';
import { suspect } from './suspicions.js';

/** Puts the invoices that are to be collected on as few charges as the guards allow. */

export interface Item {
  allocation: Allocation;
  /** Absent for an invoice that the source does not list. */
  row?: ListedRow;
}

/** An invoice that has yet to be put on a charge. */
export interface LooseItem extends Item {
  currency: string;
  findings: Reason[];
}

/** A bill in the making. */
export interface Charge {
  currency: string;
  items: Item[];
  credits: Item[];
  /** The run's bill that it amends or reopens. */
  base?: KnownBill;
  /** The key of another ledger's unpaid PaymentIntent for just these invoices. */
  key?: string;
  findings: Reason[];
  acceptedPayments: string[];
}

export interface Setting {
  customer: Customer;
  bills: KnownBill[];
  terms: PlanTerms;
}

export function newCharge(currency: string, items: Item[], more?: Partial<Charge>): Charge {
  return { currency, items, credits: [], findings: [], acceptedPayments: [], ...more };
}

export function amountOf(items: Item[]): number {
  return sumOf(items.map(({ allocation }) => allocation));
}

/** Judges the charges that the plan starts or changes, and adds the loose invoices to them. */
export function placeItems(charges: Charge[], loose: LooseItem[], setting: Setting): Charge[] {
  for (const charge of charges.filter(isToBeJudged)) {
    const { findings, accepted } = suspicionsOf(charge, charge.items, setting);
    charge.findings.push(...findings.map(({ reason }) => reason));
    charge.acceptedPayments = accepted;
  }
  const currencies = [...new Set(loose.map(({ currency }) => currency))].sort();
  const added = currencies.flatMap((currency) => {
    const own = charges.find((charge) => charge.currency === currency && takesMore(charge));
    const items = loose.filter((item) => item.currency === currency);
    return placeInCurrency(own ?? newCharge(currency, []), items, setting).filter(
      (charge) => charge !== own && charge.items.length > 0,
    );
  });
  return [...charges, ...added];
}

function placeInCurrency(target: Charge, loose: LooseItem[], setting: Setting): Charge[] {
  const { currency } = target;
  const { findings, accepted } = suspicionsOf(target, [...target.items, ...loose], setting);
  target.acceptedPayments = [...target.acceptedPayments, ...accepted];
  // A payment of the whole sum may have paid the invoices that the bill has already.
  const bearsOn = (hashes: string[], items: Item[]): boolean =>
    items.some(({ allocation }) => hashes.includes(allocation.hash));
  for (const { reason, hashes } of findings) {
    const isShared = bearsOn(hashes, target.items) && bearsOn(hashes, loose);
    if (isShared && hasCode(reason, 'suspected_duplicate')) target.findings.push(reason);
  }
  const free = target.findings.length === 0 ? [target] : [];
  // Invoices that are in the same doubt are released or skipped together.
  const held = new Map<string, Charge[]>();
  for (const item of loose.toSorted((a, b) => (a.allocation.hash < b.allocation.hash ? -1 : 1))) {
    const found = findings.filter(({ hashes }) => hashes.includes(item.allocation.hash));
    const reasons = [...item.findings, ...found.map(({ reason }) => reason)];
    const doubt = JSON.stringify(reasons);
    const line = reasons.length === 0 ? free : (held.get(doubt) ?? []);
    if (reasons.length > 0) held.set(doubt, line);
    const last = line.at(-1);
    if (last && hasRoom(last, item, setting)) last.items.push(item);
    else line.push(newCharge(currency, [item], { findings: reasons, acceptedPayments: accepted }));
  }
  return [...free, ...[...held.values()].flat()];
}

function suspicionsOf(
  { currency, base, key }: Charge,
  items: Item[],
  { customer, bills, terms }: Setting,
): ReturnType<typeof suspect> {
  const credits = customer.rows.filter((row) => row.amountMinor < 0 && row.currency === currency);
  const sumMinor = amountOf(items);
  const invoices = items.map(({ allocation }) => allocation);
  const sumsMinor = [...new Set([sumMinor, sumMinor + sumOf(credits)])];
  return suspect(
    { currency, invoices, sumsMinor, ownKey: key ?? base?.key },
    customer,
    bills,
    terms,
  );
}

/** A bill that goes on as it was is not judged, so a rerun does not hold what was released. */
export function isToBeJudged({ base, items, currency }: Charge): boolean {
  if (!base || !isCollecting(base) || base.status === 'held' || base.isUnresolved) return true;
  const before = base.allocations.filter(({ amountMinor }) => amountMinor > 0);
  return currency !== base.currency || amountOf(items) !== sumOf(before);
}

function takesMore({ base, key, findings }: Charge): boolean {
  return findings.length === 0 && key === undefined && base?.status !== 'unknown';
}

function hasRoom({ items, currency }: Charge, item: Item, { customer }: Setting): boolean {
  const hasCredits = items.length * 2 >= MAX_INVOICES_PER_BILL && customer.rows.some(isCredit);
  const most = hasCredits ? MAX_INVOICES_PER_BILL / 2 : MAX_INVOICES_PER_BILL;
  return items.length < most && amountOf([...items, item]) <= maximumChargeMinor(currency);
}

export function isCredit({ amountMinor }: { amountMinor: number }): boolean {
  return amountMinor < 0;
}
