import { billKey, furtherBillKey, keyOf } from '../../domain/bill-key.js';
import { maximumChargeMinor, minimumChargeMinor } from '../../domain/currencies.js';
import { type Allocation, isSameInvoice } from '../../domain/invoice.js';
import type { Reason } from '../../domain/reasons.js';
import { detailsOf, isSameCharge } from './bill-details.js';
import { type Charge, type Item, type Setting, amountOf, placeItems } from './charges.js';
import { applyCredits } from './credits.js';
import type { Customer, ListedRow, PlanTerms } from './customer.js';
import { judgeRows } from './judge.js';
import { type KnownBill, isCarried, isCollecting, isCredited, knownBills } from './known-bills.js';
import { type PlannedBill, asItStands, linesOf } from './planned-bill.js';
import { type Closed, type Restated, chargesElsewhere, restateCredited, rework } from './rework.js';
import { adoptPayments, answerOtherRows } from './uncharged.js';
import { allocationOf } from './verdict.js';

export type KeyMaker = (currency: string, invoices: Allocation[]) => string;

/** The difference between what a source lists for one customer and what has been billed. Pure. */
export function decide(listed: Customer, terms: PlanTerms): PlannedBill[] {
  const customer =
    listed.rows.length === 1 ? listed : { ...listed, rows: oneRowPerInvoice(listed.rows) };
  const bills = knownBills(customer, terms);
  const setting = { customer, bills, terms };
  const verdicts = judgeRows(setting);
  const work = rework(verdicts, setting);
  const charges = placeItems(work.charges, work.loose, setting);
  const elsewhere = chargesElsewhere(verdicts, work, setting);
  const credits = applyCredits([...charges, ...elsewhere], work.restated, setting);
  const vacated = reuseBills(work.vacated, charges);

  const newKey = keyMaker(setting);
  const planned = [
    ...adoptPayments(setting, charges),
    ...charges.map((charge) => planCharge(charge, newKey, setting)),
    ...[...work.restated, ...elsewhere.flatMap(restateCredited)].map(planRestated),
    ...mergeClosed(work.closed).map((closed) => planClosed(closed, newKey)),
    ...vacated.map((bill) => planVacated(bill, terms)),
  ];
  return [
    ...planned,
    ...answerOtherRows([...verdicts, ...work.rejected, ...credits], planned, setting),
  ];
}

/**
 * Makes a bill that was carried within the run, or is credited just as before, the base of a new
 * charge. Gives the other bills.
 */
function reuseBills(vacated: KnownBill[], charges: Charge[]): KnownBill[] {
  const others: KnownBill[] = [];
  for (const bill of vacated) {
    const suits = ({ items, credits }: Charge): boolean =>
      isCredited(bill)
        ? hasAllocations(bill, [...items, ...credits])
        : bill.isHere && isCarried(bill);
    const heir = charges.find(
      (charge) => !charge.base && !charge.key && charge.currency === bill.currency && suits(charge),
    );
    if (heir) heir.base = bill;
    else others.push(bill);
  }
  return others;
}

function hasAllocations({ allocations }: KnownBill, items: Item[]): boolean {
  return (
    items.length === allocations.length &&
    items.every(({ allocation }) =>
      allocations.some(
        (was) => isSameInvoice(was, allocation) && was.amountMinor === allocation.amountMinor,
      ),
    )
  );
}

/** An invoice may have a row for each of its lines. Where it is both owed and settled, it is owed. */
function oneRowPerInvoice(rows: ListedRow[]): ListedRow[] {
  const byHash = new Map<string, ListedRow>();
  for (const row of rows) {
    const first = byHash.get(row.hash);
    if (first === undefined || (first.settled && !row.settled)) byHash.set(row.hash, row);
    else if (!row.settled) {
      const { description, metadata } = detailsOf(
        [allocationOf(first), allocationOf(row)],
        [first, row],
      );
      const amountMinor = first.amountMinor + row.amountMinor;
      const taxMinor = first.taxMinor === row.taxMinor ? row.taxMinor : undefined;
      byHash.set(row.hash, { ...row, ...first, amountMinor, taxMinor, description, metadata });
    }
  }
  return [...byHash.values()];
}

function keyMaker({ customer, terms }: Setting): KeyMaker {
  const taken = new Set([
    ...(customer.bills ?? []).map(({ key }) => key),
    ...(customer.payments ?? []).map((payment) => payment.billKey),
  ]);
  return (currency, invoices) => {
    const first = billKey(terms, customer.id);
    const key = customer.absence
      ? keyOf(['unmatched', first, currency, invoices])
      : taken.has(first)
        ? furtherBillKey(terms, customer.id, currency, invoices, (each) => taken.has(each))
        : first;
    taken.add(key);
    return key;
  };
}

function termsOf(
  items: Item[],
  base?: KnownBill,
): Pick<PlannedBill, 'lines' | 'amountMinor' | 'details'> {
  const rows = items.flatMap(({ row }) => row ?? []);
  const kept = rows.length < items.length ? base?.details : undefined;
  const details = detailsOf(
    items.map(({ allocation }) => allocation),
    rows,
    kept,
  );
  return { lines: linesOf(items), amountMinor: Math.max(amountOf(items), 0), details };
}

function planCharge(charge: Charge, newKey: KeyMaker, setting: Setting): PlannedBill {
  const { base, currency } = charge;
  const terms = termsOf([...charge.items, ...charge.credits], base);
  const invoices = terms.details.invoices ?? [];
  const shown = new Set([...(base?.details.shownPayments ?? []), ...charge.acceptedPayments]);
  if (shown.size > 0) terms.details.shownPayments = [...shown];
  const { lines, amountMinor, details } = terms;
  const { status, reason } = outcomeOf(charge, terms, setting);
  // Spelled out, since nearly every bill is made here, and spreading objects is slow.
  const bill: PlannedBill = {
    key: base?.key ?? charge.key ?? newKey(currency, invoices),
    isRejectedRow: false,
    lines,
    amountMinor,
    currency,
    details,
    status,
    reason,
    action: 'insert',
    effect: 'new',
  };
  if (base === undefined) return bill;

  const isSame =
    currency === base.currency &&
    terms.amountMinor === base.amountMinor &&
    isSameCharge(terms.details, base.details) &&
    hasAllocations(base, [...charge.items, ...charge.credits]);
  if (isCredited(base) && hasAllocations(base, [...charge.items, ...charge.credits])) {
    return { ...asItStands(base, terms.lines), status: 'skipped' };
  }
  const goesOn = isCollecting(base)
    ? (base.status === 'held') === (bill.status === 'held')
    : isCarried(base) && bill.status === 'cancelled';
  if (isSame && goesOn) return asItStands(base, terms.lines);
  const effect = isCollecting(base) || isCarried(base) ? 'corrected' : 'reopened';
  return { ...bill, ...amending(base), effect };
}

function outcomeOf(
  { currency, findings }: Charge,
  { amountMinor, details }: Pick<PlannedBill, 'amountMinor' | 'details'>,
  { customer }: Setting,
): Pick<PlannedBill, 'status' | 'reason'> {
  const maximum = { amountMinor: maximumChargeMinor(currency), currency };
  if (amountMinor === 0) {
    const isCredited = details.invoices?.some((invoice) => invoice.amountMinor < 0);
    return { status: 'skipped', reason: { code: isCredited ? 'credited' : 'nothing_owed' } };
  }
  if (amountMinor > maximum.amountMinor)
    return { status: 'held', reason: { code: 'above_maximum', ...maximum } };
  if (findings.length > 0) return { status: 'held', reason: asOneReason(findings) };
  if (amountMinor < minimumChargeMinor(currency))
    return { status: 'cancelled', reason: { code: 'carried' } };
  return (customer.paymentMethod ?? details.paymentMethod)
    ? { status: 'pending', reason: null }
    : { status: 'needs_customer', reason: customer.noMethodReason ?? { code: 'no_method' } };
}

/** One `release` answers every finding, so the reason gives them all. */
function asOneReason(all: Reason[]): Reason {
  const findings = [...new Map(all.map((reason) => [JSON.stringify(reason), reason])).values()];
  return findings.length === 1 && findings[0]
    ? findings[0]
    : { code: 'several_findings', findings };
}

function planRestated({ bill, status, reason, items, becomes, verdicts }: Restated): PlannedBill {
  const { amountMinor, currency, details } = becomes ?? bill;
  const terms = items ? termsOf(items, bill) : { amountMinor, currency, details };
  const standing = asItStands(bill, linesOf(verdicts));
  const planned = {
    ...standing,
    ...terms,
    lines: linesOf([...verdicts, ...(items ?? [])]),
    status,
    reason,
    ...amending(bill),
  };
  if (bill.status === 'processing') {
    return {
      ...planned,
      statusShown: bill.status,
      effect: status === 'held' ? null : standing.effect,
    };
  }
  if (becomes) return { ...planned, statusShown: becomes.status, effect: 'found' };
  return { ...planned, effect: bill.isHere ? 'corrected' : 'elsewhere' };
}

/** It stays closed. Being amended takes it out of its grant, and shows a skip made meanwhile. */
function planVacated(bill: KnownBill, { series, period }: PlanTerms): PlannedBill {
  if (isCredited(bill)) {
    const emptied = {
      details: { invoices: [] },
      status: 'skipped',
      reason: { code: 'reworked' },
    } satisfies Partial<PlannedBill>;
    return { ...asItStands(bill, []), ...emptied, ...amending(bill), effect: null };
  }
  const reason: Reason | null = isCarried(bill)
    ? { code: 'taken_over', series, period }
    : bill.reason;
  return {
    ...asItStands(bill, []),
    details: bill.details,
    reason,
    ...amending(bill),
    effect: null,
  };
}

function amending({
  key,
  stored,
  amountMinor,
  currency,
}: KnownBill): Pick<PlannedBill, 'key' | 'action' | 'version' | 'before'> {
  return { key, action: 'amend', version: stored?.version, before: { amountMinor, currency } };
}

function mergeClosed(all: Closed[]): Closed[] {
  const merged = new Map<string, Closed>();
  for (const closed of all) {
    const kind = JSON.stringify([closed.status, closed.reason, closed.currency]);
    const alike = merged.get(kind);
    if (alike) alike.items.push(...closed.items);
    else merged.set(kind, { ...closed, items: [...closed.items] });
  }
  return [...merged.values()];
}

function planClosed({ status, reason, currency, items }: Closed, newKey: KeyMaker): PlannedBill {
  const terms = termsOf(items);
  const key = newKey(currency, terms.details.invoices ?? []);
  const effect = status === 'skipped' ? 'new' : null;
  return {
    ...terms,
    key,
    currency,
    isRejectedRow: false,
    status,
    reason,
    action: 'insert',
    effect,
  };
}
