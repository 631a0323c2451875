import { periodAt, periodLength } from '../../domain/period.js';
import { isRandom, prefixOf } from '../../domain/spellings.js';
import type { Setting } from './charges.js';
import type { ListedRow } from './customer.js';
import type { Share } from './identity.js';
import { isRejectedRow } from './known-bills.js';
import { type FindRenamed, amountsOf } from './renamed.js';
import { totalOf } from './verdict.js';

/**
 * A move to another system can change an invoice's number and its date at once, and leave only the
 * amount. A recurring invoice has that amount too, so one more sign is needed. `findRenamed` goes first.
 */
export function renumberedAmong(
  unlisted: Share[],
  findRenamed: FindRenamed,
  { bills, customer, terms }: Setting,
): FindRenamed {
  const billed = unlisted.filter(
    ({ bill }) => bill.series === terms.series && !isRejectedRow(bill),
  );
  if (billed.length === 0 || terms.allowLookAlikes) return () => undefined;
  const renamed = new Map(customer.rows.map((row) => [row, findRenamed(row)?.allocation.hash]));
  const claimed = new Set(renamed.values());
  const unclaimed = billed.filter(({ allocation }) => !claimed.has(allocation.hash));

  const ofOtherRuns = new Set(
    bills.flatMap(({ isHere, allocations }) => (isHere ? [] : allocations.map(({ hash }) => hash))),
  );
  const newlyOwed = customer.rows.filter(
    (row) => !row.settled && !renamed.get(row) && !ofOtherRuns.has(row.hash),
  );
  const mayListOldDebts = hasAnAmountMoreOften(
    [...newlyOwed, ...billed.filter(({ bill }) => bill.isHere).map(asInvoice)],
    unclaimed.filter(({ bill }) => !bill.isHere).map(asInvoice),
  );

  const length = periodLength(terms.period);
  const periodOf = (day?: string): string | undefined => day && periodAt(Date.parse(day), length);
  const byAmount = new Map<string, { share: Share; prefix?: string; period?: string }[]>();
  for (const share of unclaimed) {
    const { reference = '', issuedOn } = share.allocation;
    const known = { share, prefix: prefixOf(reference), period: periodOf(issuedOn) };
    for (const amountMinor of new Set(amountsOf(share))) {
      const amount = moneyKey({ amountMinor, currency: share.bill.currency });
      byAmount.set(amount, byAmount.get(amount) ?? []);
      byAmount.get(amount)?.push(known);
    }
  }

  return (row, suits = () => true) => {
    const { reference, settled, issuedOn } = row;
    if (reference === undefined || isRandom(reference) || renamed.get(row)) return undefined;
    const [ownPrefix, ownPeriod] = [prefixOf(reference), periodOf(issuedOn)];
    if (ownPrefix === undefined) return undefined;
    const isNotLater = (period?: string): boolean =>
      period !== undefined && ownPeriod !== undefined && ownPeriod <= period;
    return byAmount
      .get(moneyKey(row))
      ?.findLast(
        ({ share, prefix, period }) =>
          prefix !== ownPrefix &&
          (settled !== undefined || mayListOldDebts || isNotLater(period)) &&
          suits(share),
      )?.share;
  };
}

type Invoice = Pick<ListedRow, 'hash' | 'amountMinor' | 'currency'>;

function asInvoice({ bill, allocation }: Share): Invoice {
  return { hash: allocation.hash, amountMinor: totalOf(allocation), currency: bill.currency };
}

function moneyKey({ amountMinor, currency }: Omit<Invoice, 'hash'>): string {
  return `${amountMinor} ${currency}`;
}

/** Whether an amount that was billed before is now on more invoices than it was then. */
function hasAnAmountMoreOften(now: Invoice[], before: Invoice[]): boolean {
  const earlier = countByAmount(before);
  return [...countByAmount(now)].some(([amount, count]) => count > (earlier.get(amount) ?? count));
}

function countByAmount(invoices: Invoice[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const amount of new Map(invoices.map((each) => [each.hash, moneyKey(each)])).values())
    counts.set(amount, (counts.get(amount) ?? 0) + 1);
  return counts;
}
