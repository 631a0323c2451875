import { Spellings, lastNumberOf, prefixOf } from '../../domain/spellings.js';
import type { ListedRow, PlanTerms } from './customer.js';
import type { Share } from './identity.js';
import { type KnownBill, isRejectedRow, sumOf } from './known-bills.js';
import { totalOf } from './verdict.js';

/** Gives a known invoice or credit note that `suits`, and that the row may be under another reference. */
export type FindRenamed = (row: ListedRow, suits?: (share: Share) => boolean) => Share | undefined;

/** Looks among the shares that `counts`, and that the source does not list under their own reference. */
export function renamedAmong(
  bills: KnownBill[],
  counts: (share: Share) => boolean,
  rows: ListedRow[],
  terms: PlanTerms,
): FindRenamed {
  if (bills.length === 0) return () => undefined;
  const listed = new Set(rows.map(({ hash }) => hash));
  const spellings = new Spellings<Share>();
  const byTrait = new Map<string, Share[]>();
  const file = (share: Share, ...trait: unknown[]): void => {
    const shares = byTrait.get(trait.join()) ?? [];
    byTrait.set(trait.join(), shares);
    shares.push(share);
  };
  const prefixes = new Set<string>();
  const takenMinor = new Map<string, number>();

  // A rejected row counts once an operator has skipped it. It goes first, so that a bill is preferred.
  const skippedRows = bills.filter((bill) => isRejectedRow(bill) && bill.status === 'skipped');
  for (const bill of [...skippedRows, ...bills.filter((each) => !isRejectedRow(each))]) {
    for (const allocation of bill.allocations) {
      const { reference, hash, issuedOn, amountMinor } = allocation;
      const share = { bill, allocation };
      if (reference === undefined || listed.has(hash) || !counts(share)) continue;
      spellings.add(reference, share);
      if (issuedOn === undefined || terms.allowLookAlikes) continue;
      const soFarMinor = (takenMinor.get(hash) ?? 0) + amountMinor;
      takenMinor.set(hash, soFarMinor);
      for (const each of new Set([totalOf(allocation) - soFarMinor, ...amountsOf(share)]))
        file(share, 'amount', issuedOn, each, bill.currency);
      // Two series may well bill a customer on one day, and number their invoices alike.
      if (bill.series !== terms.series) continue;
      file(share, 'number', issuedOn, lastNumberOf(reference) ?? hash);
      const prefix = prefixOf(reference);
      if (bill.isHere || prefix === undefined) continue;
      prefixes.add(prefix);
      file(share, 'prefix', issuedOn, prefix);
    }
  }

  return ({ reference, issuedOn, amountMinor, currency }, suits = () => true) => {
    if (reference === undefined) return undefined;
    const respelt = spellings.find(reference);
    if (respelt && suits(respelt)) return respelt;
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
function amountsOf({ bill, allocation }: Share): number[] {
  const totalMinor = totalOf(allocation);
  const refunds = bill.stored?.refunds ?? [];
  const own = refunds.filter(({ invoice }) => invoice === null || invoice === allocation.hash);
  const credits = bill.allocations.filter(({ amountMinor }) => amountMinor < 0);
  const reduced = totalMinor < 0 ? [] : [totalMinor - sumOf(own), totalMinor + sumOf(credits)];
  return [allocation.amountMinor, totalMinor, ...reduced];
}
