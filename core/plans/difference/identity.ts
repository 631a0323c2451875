import { minimumChargeMinor } from '../../domain/currencies.js';
import { type Allocation, unreferencedHash } from '../../domain/invoice.js';
import type { Reason } from '../../domain/reasons.js';
import { runLabel } from '../../domain/run.js';
import type { Customer, ListedRow, PlanTerms } from './customer.js';
import {
  type KnownBill,
  asBilled,
  endedUnpaid,
  isCollecting,
  isRejectedRow,
} from './known-bills.js';

/** Which of the customer's known invoices a row is. A wrong guess would charge twice or not at all. */

/** One bill's allocation to an invoice. */
export interface Share {
  bill: KnownBill;
  allocation: Allocation;
}

/** All that is known of one invoice. */
export interface Invoice {
  recurrence: number;
  shares: Share[];
}

export interface Identity extends Invoice {
  /** The row may be this invoice, or a new one under the same reference. */
  isInDoubt: boolean;
}

export function sharesByHash(bills: KnownBill[]): Map<string, Share[]> {
  const byHash = new Map<string, Share[]>();
  for (const bill of bills) {
    for (const allocation of bill.allocations) {
      const shares = byHash.get(allocation.hash) ?? [];
      byHash.set(allocation.hash, shares);
      shares.push({ bill, allocation });
    }
  }
  return byHash;
}

export function identify(row: ListedRow, shares: Share[], terms: PlanTerms): Identity {
  const invoices = invoicesOf(shares);
  const known =
    invoices.find((invoice) => agrees(row, invoice) === true) ??
    invoices.find(({ shares: own }) => own.some(({ bill }) => bill.isHere));
  if (known) return { ...known, isInDoubt: false };

  const [latest] = invoices;
  // Whether or not it is the same debt, one that was never collected is collected once.
  const isUncollected =
    invoices.length === 1 && latest?.shares.every(({ bill }) => endedUnpaid(bill));
  if (latest && isUncollected && agrees(row, latest) !== false) {
    return { ...latest, isInDoubt: false };
  }
  const isOwed = !row.settled && row.amountMinor > 0;
  const isSaidToBeNew = isOwed ? terms.reopen || terms.allowReusedReferences : false;
  if (!latest || isSaidToBeNew || (!isOwed && agrees(row, latest) === false)) {
    return { recurrence: nextRecurrence(shares), shares: [], isInDoubt: false };
  }
  return { ...latest, isInDoubt: true };
}

export function nextRecurrence(shares: Share[]): number {
  return (invoicesOf(shares)[0]?.recurrence ?? -1) + 1;
}

/** The invoices that share one reference, latest first. */
function invoicesOf(shares: Share[]): Invoice[] {
  const invoices: Invoice[] = [];
  const add = (recurrence: number, share: Share): void => {
    const invoice = invoices.find((each) => each.recurrence === recurrence);
    if (invoice) invoice.shares.push(share);
    else invoices.push({ recurrence, shares: [share] });
    invoices.sort((a, b) => b.recurrence - a.recurrence);
  };
  const isBilled = shares.some(({ bill }) => bill.stored && !isRejectedRow(bill));
  // A row that an operator skipped is all that is known of an invoice that was never billed.
  const counts = ({ bill }: Share): boolean =>
    !isRejectedRow(bill) || (!isBilled && bill.status === 'skipped');
  for (const share of shares.filter((each) => each.bill.stored && counts(each))) {
    add(share.allocation.recurrence ?? 0, share);
  }
  // Stripe has no recurrences, so another ledger's bill goes with this one's for the same run.
  for (const share of shares.filter(({ bill }) => bill.payment)) {
    const sameRun = invoices.find(({ shares: own }) =>
      own.some(({ bill }) => runLabel(bill) === runLabel(share.bill)),
    );
    add(sameRun?.recurrence ?? (invoices[0]?.recurrence ?? -1) + 1, share);
  }
  return invoices;
}

/** By the source's own id, or else by the issue date. Undefined if neither can be compared. */
function agrees(row: ListedRow, { shares }: Invoice): boolean | undefined {
  for (const fact of ['sourceId', 'issuedOn'] as const) {
    const known = shares.flatMap(({ allocation }) => allocation[fact] ?? []);
    if (row[fact] !== undefined && known.length > 0) return known.includes(row[fact]);
  }
  return undefined;
}

export interface Omitted extends Share {
  isVoided: boolean;
}

/** The run's invoices that the source leaves out, and the paid ones that it voids. */
export function leftOut(rows: ListedRow[], bills: KnownBill[]): Omitted[] {
  const listed = new Map(rows.map((row) => [row.hash, row]));
  return bills
    .filter((bill) => !isRejectedRow(bill) && !endedUnpaid(bill))
    .flatMap((bill) =>
      bill.allocations.flatMap((allocation) => {
        const row = listed.get(allocation.hash);
        const isVoided = row?.settled === 'voided' && ['paid', 'processing'].includes(bill.status);
        // A smaller amount is a credit, or has been carried here from another period.
        const isSubstantial =
          bill.isUnresolved || allocation.amountMinor >= minimumChargeMinor(bill.currency);
        return isVoided || (!row && bill.isHere && isSubstantial)
          ? { bill, allocation, isVoided }
          : [];
      }),
    );
}

/** Why a row that is new to the customer may all the same be a debt that is known. */
export function doubtAboutNew(
  row: ListedRow,
  { shares, omitted }: { shares: Share[]; omitted: Omitted[] },
  customer: Customer,
  terms: PlanTerms,
): Reason | undefined {
  if (terms.reopen) return undefined;
  const elsewhere = customer.otherCustomers?.find(({ hash }) => hash === row.hash);
  if (elsewhere && !(elsewhere.isShared && terms.allowReusedReferences)) {
    const { series, period, customer: other } = elsewhere;
    return { code: 'other_customer', reference: row.reference, customer: other, series, period };
  }
  // A doubt that nobody answered does not lapse with its period.
  const unanswered = shares.find(
    ({ bill }) => isRejectedRow(bill) && !bill.isHere && bill.stored?.customer === customer.id,
  );
  if (unanswered && !terms.allowReusedReferences) {
    return { code: 'reused_reference', ...asBilled(unanswered.bill, unanswered.allocation) };
  }

  for (const { bill, allocation, isVoided } of omitted) {
    const isUnreferenced = allocation.hash === unreferencedHash(bill, bill.currency);
    if (bill.isHere && isUnreferenced !== (row.reference === undefined)) {
      return { code: 'mixed_references', ...asBilled(bill, allocation) };
    }
    const isEqual = bill.currency === row.currency && allocation.amountMinor === row.amountMinor;
    if (isEqual || isCollecting(bill) || bill.isUnresolved || (isVoided && bill.isHere)) {
      const { amountMinor } = bill.isUnresolved ? bill : allocation;
      return { code: 'drops', ...asBilled(bill, { ...allocation, amountMinor }) };
    }
  }
  return undefined;
}
