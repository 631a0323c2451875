import { maximumChargeMinor } from '../../domain/currencies.js';
import type { Allocation } from '../../domain/invoice.js';
import type { Reason } from '../../domain/reasons.js';
import type { Setting } from './charges.js';
import type { ListedRow } from './customer.js';
import { type Case, describe, doubtAboutFailed, doubtAboutNew, findOmitted } from './doubts.js';
import { type Identity, type Share, identify, nextRecurrence, sharesByHash } from './identity.js';
import {
  type KnownBill,
  asBilled,
  endedUnpaid,
  isClosedUnpaid,
  isCollecting,
  isRejectedRow,
  isStillClosing,
  isTakenOff,
  mayBeCharged,
} from './known-bills.js';
import { isReturned, judgePaid } from './paid-invoice.js';
import { renamedAmong, unlistedShares } from './renamed.js';
import { renumberedAmong } from './renumbered.js';
import { type Judged, type Verdict, allocationOf, isAdjustment, totalOf } from './verdict.js';

/** Says what becomes of each invoice that the source lists for a customer. Credits come later. */
export function judgeRows(setting: Setting): Judged[] {
  const { customer, bills, terms } = setting;
  const byHash = sharesByHash(bills);
  const omitted = findOmitted(customer, bills);
  const unlisted = unlistedShares(
    setting,
    ({ bill, allocation }) => totalOf(allocation) >= 0 && !isClosedUnpaid(bill),
  );
  const findRenamed = renamedAmong(unlisted, setting);
  const findRenumbered = renumberedAmong(unlisted, findRenamed, setting);
  const held = new Set<Allocation>();
  const unclaimed = [...omitted.unreferenced];
  return customer.rows.flatMap((row) => {
    const listed = byHash.get(row.hash) ?? [];
    if (row.amountMinor < 0)
      return holdTurnedCredit(listed).map((verdict) => ({ ...verdict, row }));
    // With no references, a changed currency is a correction unless both are listed.
    const isCorrection =
      !row.reference && !row.settled && listed.every(({ bill }) => isRejectedRow(bill));
    const shares = isCorrection ? [...listed, ...unclaimed.splice(0, 1)] : listed;
    const given = { row, shares, omitted, findRenamed, findRenumbered, bills, customer, terms };
    const verdicts = [...judge(given), ...holdSettledAsRenamed(given, held)];
    return verdicts.map((verdict) => Object.assign(verdict, { row }));
  });
}

/** An unpaid invoice of this run that is now listed as a credit. */
function holdTurnedCredit(shares: Share[]): Verdict[] {
  return shares
    .filter(
      ({ bill, allocation }) =>
        bill.isHere && allocation.amountMinor > 0 && mayBeCharged(bill) && !isRejectedRow(bill),
    )
    .map((from) => ({ kind: 'hold', from, allocation: from.allocation }));
}

/** An unpaid invoice that the source may list as settled, under another reference. Each is held once. */
function holdSettledAsRenamed(given: Case, held: Set<Allocation>): Verdict[] {
  const { row, shares } = given;
  const isOwed = !row.settled && row.amountMinor > 0;
  if (isOwed || !shares.every(({ bill }) => isRejectedRow(bill))) return [];
  const isUnpaid = ({ bill, allocation }: Share): boolean =>
    mayBeCharged(bill) &&
    !isRejectedRow(bill) &&
    !isTakenOff(bill, allocation) &&
    !held.has(allocation);
  const from = given.findRenamed(row, isUnpaid) ?? given.findRenumbered(row, isUnpaid);
  if (from === undefined) return [];
  held.add(from.allocation);
  return [{ kind: 'hold', from, allocation: from.allocation }];
}

function judge(given: Case): Verdict[] {
  const { row, shares, terms } = given;
  const identity = identify(row, shares, terms);
  const isCredit = shares.some(({ allocation }) => totalOf(allocation) < 0);
  if (isCredit && row.amountMinor === 0) return [];

  const group = identity.shares.find(({ bill }) => bill.isUnresolved && !isReplaced(bill));
  const isListedAsBefore = identity.shares.some(({ bill, allocation }) => {
    return allocation.amountMinor === 0 && isCollecting(bill) && !bill.isUnresolved;
  });
  const isOwed = !row.settled && (row.amountMinor > 0 || isListedAsBefore);
  const verdicts = group
    ? judgePartOfGroup(group, identity, isOwed, given)
    : isOwed
      ? judgeOwed(identity, given)
      : judgeNotOwed(identity, row);

  // A row that an operator has skipped does not come back with the same file.
  const skipped = shares.find(
    ({ bill, allocation }) =>
      isRejectedRow(bill) &&
      bill.isHere &&
      bill.status === 'skipped' &&
      (totalOf(allocation) === row.amountMinor || bill.isUnresolved),
  );
  if (!skipped || terms.reopen || !isOwed) return verdicts;
  const standing = verdicts.filter(
    (verdict) => 'from' in verdict && verdict.from && mayBeCharged(verdict.from.bill),
  );
  const isCollected = standing.some(({ kind }) => kind === 'collect');
  return isCollected ? verdicts : [...standing, { kind: 'leave', bill: skipped.bill }];
}

/** An unpaid group gives way to a source that lists each of its invoices. */
function isReplaced(bill: KnownBill): boolean {
  if (endedUnpaid(bill)) return !bill.isHere || bill.listing !== undefined;
  if (bill.isHere && isCollecting(bill)) return bill.listing !== undefined;
  return mayBeCharged(bill) && bill.listing === 'settled';
}

function judgePartOfGroup(
  from: Share,
  identity: Identity,
  isOwed: boolean,
  given: Case,
): Verdict[] {
  const { bill, allocation } = from;
  if (!isOwed) return mayBeCharged(bill) ? [{ kind: 'hold', from, allocation }] : [];
  if (given.terms.reopen && !isCollecting(bill))
    return judgeNew(nextRecurrence(given.shares), given);
  const { series, period, amountMinor, currency } = bill;
  const references = bill.details.references ?? [];
  const group = { series, period, amountMinor, currency, references };
  return identity.isInDoubt ? doubtful(from) : reject({ code: 'part_of_group', ...group });
}

function judgeNotOwed({ shares, recurrence, isInDoubt }: Identity, row: ListedRow): Verdict[] {
  const unpaid = shares.filter(({ bill }) => mayBeCharged(bill));
  if (isInDoubt) return unpaid.map((from) => ({ kind: 'hold', from, allocation: from.allocation }));

  const reason: Reason = row.settled
    ? { code: 'settled_in_source', settled: row.settled }
    : { code: 'nothing_owed' };
  const stop = (from: Share): Verdict => {
    const { amountMinor } = row.settled ? from.allocation : row;
    return { kind: 'stop', from, reason, allocation: { ...from.allocation, amountMinor } };
  };
  if (unpaid.length > 0) return unpaid.map(stop);
  const ended = shares.findLast(({ bill }) => !endedUnpaid(bill) && bill.status !== 'pending');
  if (
    row.settled === 'voided' &&
    shares.some((share) => share.bill.status === 'paid' && !isReturned(share))
  ) {
    return [{ kind: 'defer', reason: { code: 'paid_but_void' } }];
  }
  if (ended) return row.settled ? [] : [{ kind: 'leave', bill: ended.bill }];
  const failed = latestFailed(shares);
  if (failed) return [stop(failed)];
  return row.settled ? [] : [{ kind: 'stop', reason, allocation: allocationOf(row, recurrence) }];
}

function judgeOwed(identity: Identity, given: Case): Verdict[] {
  const { row, terms } = given;
  const { shares, recurrence } = identity;
  const latest = shares.at(-1);
  if (latest === undefined) return judgeNew(recurrence, given);
  if (identity.isInDoubt) return doubtful(latest);

  const isPaying = ({ bill }: Share): boolean =>
    ['paid', 'processing', 'refunded'].includes(bill.status);
  const [firstPaid, ...morePaid] = shares.filter((share) => isPaying(share) && !isReturned(share));
  const open = shares.find((share) => isCollecting(share.bill) && !isAdjustment(share));
  const ended = shares.findLast(
    (share) => isReturned(share) || (share.bill.status === 'skipped' && !isAdjustment(share)),
  );
  // The run is about to find that this payment is the bill's own.
  const isOwnPayment = shares.some(
    ({ bill }) => bill.payment && bill.key === open?.bill.key && bill.status !== 'skipped',
  );
  if (open && isOwnPayment && !open.bill.lostKeyTo && (firstPaid ?? ended))
    return [{ kind: 'leave', bill: open.bill }];

  if (firstPaid) {
    const reason = { code: 'paid_by_other_bill' } as const;
    const verdicts = judgePaid(row, identity, [firstPaid, ...morePaid], terms);
    if (open) verdicts.push({ kind: 'stop', from: open, allocation: open.allocation, reason });
    // A debit that was stopped stays so if it fails.
    if (ended && firstPaid.bill.status === 'processing')
      return [{ kind: 'leave', bill: ended.bill }];
    return verdicts;
  }
  if (ended) return judgeEnded(ended, open, given);
  return open ? judgeOpen(open, recurrence, given) : judgeUncollected(identity, given);
}

/** Skipped, refunded, returned or disputed. Only `reopen` collects it again. */
function judgeEnded(ended: Share, open: Share | undefined, given: Case): Verdict[] {
  const { row, terms } = given;
  const { bill, allocation } = ended;
  const billed = asBilled(bill, allocation);
  if (open) {
    const reason: Reason = {
      code: bill.status === 'skipped' ? 'skipped_in_stripe' : 'paid_by_other_bill',
    };
    return [{ kind: 'stop', from: open, allocation: open.allocation, reason }];
  }
  if (terms.reopen) {
    const isClosing = given.shares.some((share) => isStillClosing(share.bill));
    return isClosing || bill.status === 'processing'
      ? reject({ code: 'still_closing', ...billed })
      : judgeNew(nextRecurrence(given.shares), given);
  }
  const isSame = row.currency === bill.currency && row.amountMinor === totalOf(allocation);
  return isSame ? [{ kind: 'leave', bill }] : reject({ code: 'closed_at_other_amount', ...billed });
}

function judgeOpen(from: Share, recurrence: number, { row }: Case): Verdict[] {
  const { bill } = from;
  const allocation = allocationOf(row, recurrence);
  const billed = asBilled(bill, from.allocation);
  if (bill.isHere) return [{ kind: 'collect', allocation, from }];
  if (bill.currency !== row.currency) {
    const reason = { code: 'closed_at_other_amount', ...billed } as const;
    return [{ kind: 'hold', from, allocation: from.allocation }, ...reject(reason)];
  }
  if (from.allocation.amountMinor !== row.amountMinor) return [{ kind: 'hold', from, allocation }];
  return [{ kind: 'leave', bill }];
}

/** Failed, cancelled or carried, or on a PaymentIntent that another ledger has yet to be paid on. */
function judgeUncollected({ shares, recurrence }: Identity, given: Case): Verdict[] {
  const from = latestFailed(shares) ?? shares.at(-1);
  const closing = shares.find(({ bill }) => isStillClosing(bill) && !bill.isHere);
  if (closing)
    return reject({ code: 'still_closing', ...asBilled(closing.bill, closing.allocation) });
  const doubt = from && !given.terms.reopen && doubtAboutFailed(from.bill, given);
  if (doubt) return reject(doubt);
  const [verdict] = judgeCollectable(recurrence, given);
  if (verdict?.kind !== 'collect' || from === undefined) return verdict ? [verdict] : [];
  const { bill, allocation } = from;
  const isStopped = !bill.isHere && ['cancelled', 'revoked'].includes(bill.stored?.runState ?? '');
  const finding = { code: 'other_run_stopped', ...asBilled(bill, allocation) } as const;
  return [{ ...verdict, from, finding: isStopped ? finding : undefined }];
}

function judgeNew(recurrence: number, given: Case): Verdict[] {
  const { customer, terms } = given;
  const doubt = customer.absence || terms.reopen ? undefined : doubtAboutNew(given);
  return doubt ? reject(doubt) : judgeCollectable(recurrence, given);
}

function judgeCollectable(recurrence: number, { row, customer, terms }: Case): Verdict[] {
  if (customer.absence) return reject({ code: customer.absence, matchedBy: terms.matchedBy });
  if (terms.dueBy !== undefined && row.dueOn !== undefined && row.dueOn > terms.dueBy) {
    return [{ kind: 'defer', reason: { code: 'not_due' } }];
  }
  const maximum = { amountMinor: maximumChargeMinor(row.currency), currency: row.currency };
  if (row.amountMinor > maximum.amountMinor) return reject({ code: 'above_maximum', ...maximum });
  return [{ kind: 'collect', allocation: allocationOf(row, recurrence) }];
}

/** The run's own bill comes first, since that one is reopened. */
function latestFailed(shares: Share[]): Share | undefined {
  const failed = shares.filter(({ bill }) => endedUnpaid(bill) && !isRejectedRow(bill));
  return failed.findLast(({ bill }) => bill.isHere) ?? failed.at(-1);
}

function doubtful(share: Share): Verdict[] {
  return reject(describe('reused_reference', share));
}

function reject(reason: Reason): Verdict[] {
  return [{ kind: 'reject', reason }];
}
