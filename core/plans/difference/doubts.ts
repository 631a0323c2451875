import { minimumChargeMinor } from '../../domain/currencies.js';
import type { Reason } from '../../domain/reasons.js';
import { runLabel } from '../../domain/run.js';
import type { Setting } from './charges.js';
import type { Customer, ListedRow } from './customer.js';
import type { Share } from './identity.js';
import {
  type KnownBill,
  asBilled,
  endedUnpaid,
  hasCode,
  isCollecting,
  isRejectedRow,
} from './known-bills.js';
import { findingsIn } from './lasting-holds.js';
import { isReturned } from './paid-invoice.js';
import type { FindRenamed } from './renamed.js';
import { totalOf } from './verdict.js';

/** Why a row whose reference is new may all the same be a debt that has been billed. */

/** One row, with all that is known of its reference. */
export interface Case extends Setting {
  row: ListedRow;
  shares: Share[];
  omitted: Omitted;
  findRenamed: FindRenamed;
  findRenumbered: FindRenamed;
}

/** The run's invoices that the source leaves out, and the paid ones that it voids. */
interface Omitted {
  /** Those of the run, by whether they have a reference. */
  referenced?: Share;
  unreferenced: Share[];
  /** Any new reference may be a reissue of this one. */
  suspect?: Share;
  byAmount: Map<string, Share>;
}

export function findOmitted({ rows, listsOlderInvoices }: Customer, bills: KnownBill[]): Omitted {
  const listed = new Map(rows.map((row) => [row.hash, row]));
  const omitted: Omitted = { unreferenced: [], byAmount: new Map() };
  for (const bill of bills.filter((each) => !isRejectedRow(each) && !endedUnpaid(each))) {
    for (const allocation of bill.allocations) {
      const row = listed.get(allocation.hash);
      const share = { bill, allocation };
      const isVoided =
        row?.settled === 'voided' &&
        ['paid', 'processing'].includes(bill.status) &&
        !isReturned(share);
      // A smaller amount is a credit, or has been carried here from another period.
      const isSubstantial =
        bill.isUnresolved || allocation.amountMinor >= minimumChargeMinor(bill.currency);
      // A source that has older invoices would have this one too, if it were still owed.
      const isExpected =
        bill.isHere ||
        (listsOlderInvoices && isCollecting(bill) && allocation.reference !== undefined);
      if (!isVoided && (row || !isExpected || !isSubstantial)) continue;

      omitted.byAmount.set(`${allocation.amountMinor} ${bill.currency}`, share);
      if (isVoided && !isAnswered(bill, bills)) omitted.suspect ??= share;
      if (!bill.isHere) continue;
      if (allocation.reference === undefined && !bill.details.references)
        omitted.unreferenced.push(share);
      else omitted.referenced ??= share;
      if (isVoided || isCollecting(bill) || bill.isUnresolved) omitted.suspect ??= share;
    }
  }
  return omitted;
}

/** An operator has since skipped a row of an earlier period as that invoice's reissue. */
function isAnswered(voided: KnownBill, bills: KnownBill[]): boolean {
  return bills
    .slice(bills.indexOf(voided) + 1)
    .some((bill) => isRejectedRow(bill) && bill.status === 'skipped' && !bill.isHere);
}

export function doubtAboutNew(given: Case): Reason | undefined {
  const { row, shares, omitted, customer, terms } = given;
  const elsewhere = customer.otherCustomers?.find(({ hash }) => hash === row.hash);
  if (elsewhere && !(elsewhere.isShared && terms.allowReusedReferences)) {
    const { series, period, customer: other } = elsewhere;
    return { code: 'other_customer', reference: row.reference, customer: other, series, period };
  }
  const renamed = given.findRenamed(row) ?? given.findRenumbered(row);
  if (renamed) return describeRenamed(renamed);
  // A doubt that nobody answered lapses neither with its period, nor when the other invoice is paid.
  const unanswered = shares.filter(
    ({ bill }) => isRejectedRow(bill) && bill.stored?.customer === customer.id,
  );
  const earlier = unanswered.find(({ bill }) => !bill.isHere);
  if (earlier && !terms.allowReusedReferences) return describe('reused_reference', earlier);
  const wasReissue = unanswered.some(({ bill }) =>
    findingsIn(bill.reason).some((reason) => hasCode(reason, 'drops')),
  );
  const reissued = omitted.suspect ?? (wasReissue ? omitted.referenced : undefined);
  return repeats(row, omitted) ?? (reissued && describe('drops', reissued));
}

/** The same for a row whose bill ended unpaid: it may have been billed again since, in another form. */
export function doubtAboutFailed(
  failed: KnownBill,
  { row, bills, customer, findRenamed }: Case,
): Reason | undefined {
  const later = bills.slice(bills.indexOf(failed) + 1);
  // An earlier bill of its own run was beside it all along, so is another debt.
  const renamed = findRenamed(
    row,
    ({ bill }) => runLabel(bill) !== runLabel(failed) || later.includes(bill),
  );
  if (renamed) return describeRenamed(renamed);
  return failed.isHere && later.length > 0 ? repeats(row, findOmitted(customer, later)) : undefined;
}

function describeRenamed({ bill, allocation }: Share): Reason {
  return describe('drops', {
    bill,
    allocation: { ...allocation, amountMinor: totalOf(allocation) },
  });
}

function repeats(row: ListedRow, omitted: Omitted): Reason | undefined {
  const otherKind = row.reference === undefined ? omitted.referenced : omitted.unreferenced[0];
  if (otherKind) return describe('mixed_references', otherKind);
  const equal = omitted.byAmount.get(`${row.amountMinor} ${row.currency}`);
  return equal && describe('drops', equal);
}

export function describe(
  code: 'reused_reference' | 'mixed_references' | 'drops',
  { bill, allocation }: Share,
): Reason {
  const { amountMinor } = bill.isUnresolved ? bill : allocation;
  return { code, ...asBilled(bill, { ...allocation, amountMinor }) };
}
