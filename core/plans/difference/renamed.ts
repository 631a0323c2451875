import { Spellings, lastNumberOf } from '../../domain/spellings.js';
import type { ListedRow, PlanTerms } from './customer.js';
import type { Share } from './identity.js';
import { type KnownBill, isRejectedRow } from './known-bills.js';
import { totalOf } from './verdict.js';

/** Gives the known invoice or credit note that a row may be, under a new reference. */
export type FindRenamed = (row: ListedRow) => Share | undefined;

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
  const byTrait = new Map<string, Share>();
  // A rejected row counts once an operator has skipped it. It goes first, so that a bill replaces it.
  const skippedRows = bills.filter((bill) => isRejectedRow(bill) && bill.status === 'skipped');
  for (const bill of [...skippedRows, ...bills.filter((each) => !isRejectedRow(each))]) {
    for (const allocation of bill.allocations) {
      const { reference, hash, issuedOn, amountMinor } = allocation;
      const share = { bill, allocation };
      if (reference === undefined || listed.has(hash) || !counts(share)) continue;
      spellings.add(reference, share);
      if (issuedOn === undefined || terms.allowLookAlikes) continue;
      const traits = [
        amountTrait(issuedOn, amountMinor, bill.currency),
        amountTrait(issuedOn, totalOf(allocation), bill.currency),
        numberTrait(issuedOn, reference, bill.series),
      ];
      for (const trait of traits) if (trait !== undefined) byTrait.set(trait, share);
    }
  }

  return ({ reference, issuedOn, amountMinor, currency }) => {
    if (reference === undefined) return undefined;
    const respelt = spellings.find(reference);
    if (respelt || issuedOn === undefined) return respelt;
    return (
      byTrait.get(numberTrait(issuedOn, reference, terms.series) ?? '') ??
      byTrait.get(amountTrait(issuedOn, amountMinor, currency))
    );
  };
}

function amountTrait(issuedOn: string, amountMinor: number, currency: string): string {
  return ['amount', issuedOn, amountMinor, currency].join();
}

/** Only within a series, since two series may well number a day's invoices alike. */
function numberTrait(issuedOn: string, reference: string, series: string): string | undefined {
  const number = lastNumberOf(reference);
  return number && ['number', issuedOn, number, series].join();
}
