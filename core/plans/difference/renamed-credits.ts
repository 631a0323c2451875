import type { Allocation } from '../../domain/invoice.js';
import type { Reason } from '../../domain/reasons.js';
import { type Setting, isCredit } from './charges.js';
import type { ListedRow } from './customer.js';
import type { Share } from './identity.js';
import { endedUnpaid, isRejectedRow, sumOf } from './known-bills.js';
import { renamedAmong, unlistedShares } from './renamed.js';
import { totalOf } from './verdict.js';

/** A credit note, and how much of it the bills that this plan does not rework have taken. */
export interface Credit {
  row: ListedRow;
  recurrence: number;
  totalMinor: number;
  openMinor: number;
}

/** Gives a function that says whether what is open of a credit may have been given under another reference. */
export function renamedCredits(
  byHash: Map<string, Share[]>,
  stillHeld: (share: Share) => Allocation[],
  setting: Setting,
): (credit: Credit) => Reason | undefined {
  const { bills, terms } = setting;
  const isGiven = (share: Share): boolean =>
    isCredit(share.allocation) && stillHeld(share).length > 0;
  const findRenamed = renamedAmong(unlistedShares(setting, isGiven), setting);
  const billed = (hash: string): Share[] =>
    byHash.get(hash)?.filter(({ bill }) => !isRejectedRow(bill)) ?? [];
  const givenMinor = ({ allocation }: Share): number =>
    -sumOf(billed(allocation.hash).flatMap(stillHeld));
  const leftMinor = (share: Share): number => -totalOf(share.allocation) - givenMinor(share);

  return ({ row, openMinor, totalMinor }) => {
    if (openMinor === 0 || terms.reopen) return undefined;
    const standing = billed(row.hash).filter(({ bill }) => !endedUnpaid(bill));
    const [first] = standing;
    const hasGrown = first && standing.every(({ allocation }) => -totalOf(allocation) < totalMinor);
    // Those that were known when it was first used were no obstacle then.
    const isLater = ({ bill }: Share): boolean =>
      !first || bills.indexOf(bill) > bills.indexOf(first.bill);
    // Just what is left of the other is due, whether or not the two are one.
    const suits = (share: Share): boolean => isLater(share) && leftMinor(share) !== openMinor;
    const other = hasGrown
      ? findRenamed(row)
      : findRenamed({ ...row, amountMinor: -openMinor }, suits);
    if (other === undefined) return undefined;
    const given = { amountMinor: givenMinor(other), currency: other.bill.currency };
    return {
      code: 'renamed_credit',
      reference: other.allocation.reference,
      ...given,
      leftMinor: leftMinor(other),
    };
  };
}
