import { Spellings, lastNumberOf, prefixOf, withoutAddedLetters } from '../../domain/spellings.js';
import { type Setting, isCredit } from './charges.js';
import type { ListedRow } from './customer.js';
import type { Share } from './identity.js';
import { isRejectedRow, sumOf } from './known-bills.js';
import { totalOf } from './verdict.js';

/** Gives a known invoice or credit note that `suits`, and that the row may be under another reference. */
export type FindRenamed = (row: ListedRow, suits?: (share: Share) => boolean) => Share | undefined;

/** The referenced shares that `counts`, and that the source does not list under their own reference. */
export function unlistedShares(
  { bills, customer }: Setting,
  counts: (share: Share) => boolean,
): Share[] {
  if (bills.length === 0) return [];
  const listed = new Set(customer.rows.map(({ hash }) => hash));
  // A rejected row counts once an operator has skipped it. It goes first, so that a bill is preferred.
  const skippedRows = bills.filter((bill) => isRejectedRow(bill) && bill.status === 'skipped');
  return [...skippedRows, ...bills.filter((bill) => !isRejectedRow(bill))]
    .flatMap((bill) => bill.allocations.map((allocation) => ({ bill, allocation })))
    .filter(({ allocation }) => allocation.reference !== undefined && !listed.has(allocation.hash))
    .filter(counts);
}

/** Goes by what a new reference leaves the same: its spelling, or the issue date and one thing more. */
export function renamedAmong(unlisted: Share[], { customer, terms }: Setting): FindRenamed {
  if (unlisted.length === 0) return () => undefined;
  const spellings = new Spellings<Share>();
  const byTrait = new Map<string, Share[]>();
  const file = (share: Share, ...trait: unknown[]): void => {
    const shares = byTrait.get(trait.join()) ?? [];
    byTrait.set(trait.join(), shares);
    shares.push(share);
  };
  const prefixes = new Set<string>();
  const takenMinor = new Map<string, number>();
  // A source may net an invoice against credits that billonce gave on another bill.
  const creditsMinor = sumOf(customer.rows.filter(isCredit));

  for (const share of unlisted) {
    const { bill, allocation } = share;
    const { reference = '', hash, issuedOn, amountMinor } = allocation;
    spellings.add(reference, share);
    if (issuedOn === undefined || terms.allowLookAlikes) continue;
    const totalMinor = totalOf(allocation);
    const soFarMinor = (takenMinor.get(hash) ?? 0) + amountMinor;
    takenMinor.set(hash, soFarMinor);
    const netMinor = totalMinor > 0 ? totalMinor + creditsMinor : totalMinor;
    for (const each of new Set([totalMinor - soFarMinor, netMinor, ...amountsOf(share)]))
      file(share, 'amount', issuedOn, each, bill.currency);
    // Two series may well bill a customer on one day, and number their invoices alike.
    if (bill.series !== terms.series) continue;
    file(share, 'number', issuedOn, lastNumberOf(reference) ?? hash);
    const prefix = prefixOf(reference);
    if (bill.isHere || prefix === undefined) continue;
    prefixes.add(prefix);
    file(share, 'prefix', issuedOn, prefix);
  }

  return ({ reference, issuedOn, amountMinor, currency }, suits = () => true) => {
    if (reference === undefined) return undefined;
    const shorter = terms.allowLookAlikes ? [] : withoutAddedLetters(reference);
    const respelt = [spellings.find(reference), ...shorter.map((each) => spellings.findWhole(each))]
      .filter((share) => share !== undefined)
      .find(suits);
    if (respelt) return respelt;
    const having = (...trait: unknown[]): Share[] => byTrait.get(trait.join()) ?? [];
    const own = prefixOf(reference);
    // Under the same prefix, a day's further invoice is likely to have missed the last export.
    const others = [...prefixes].filter((prefix) => own !== undefined && prefix !== own);
    return (
      having('number', issuedOn, lastNumberOf(reference)).findLast(suits) ??
      having('amount', issuedOn, amountMinor, currency).findLast(suits) ??
      others.map((prefix) => having('prefix', issuedOn, prefix).findLast(suits)).find(Boolean)
    );
  };
}

/** What a source may list it at: as billed, whole, after refunds, or after its bill's credits. */
export function amountsOf({ bill, allocation }: Share): number[] {
  const totalMinor = totalOf(allocation);
  const refunds = bill.stored?.refunds ?? [];
  const own = refunds.filter(({ invoice }) => invoice === null || invoice === allocation.hash);
  const credits = bill.allocations.filter(({ amountMinor }) => amountMinor < 0);
  const reduced = totalMinor < 0 ? [] : [totalMinor - sumOf(own), totalMinor + sumOf(credits)];
  return [allocation.amountMinor, totalMinor, ...reduced];
}
