import type { Allocation } from '../../domain/invoice.js';
import { runLabel } from '../../domain/run.js';
import type { ListedRow, PlanTerms } from './customer.js';
import { type KnownBill, endedUnpaid, isRejectedRow } from './known-bills.js';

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
    invoices.find((invoice) => agrees(row, invoice.shares) === true) ??
    invoices.find(({ shares: own }) => own.some(({ bill }) => bill.isHere));
  if (known) return { ...known, isInDoubt: false };

  const [latest] = invoices;
  const isOwed = !row.settled && row.amountMinor > 0;
  const isOther = latest && agrees(row, latest.shares) === false;
  if (!latest || (isOwed ? terms.reopen || terms.allowReusedReferences : isOther)) {
    return { recurrence: nextRecurrence(shares), shares: [], isInDoubt: false };
  }
  // Whether or not it is the same debt, an amount that was never collected is collected once.
  const isUncollected =
    invoices.length === 1 && latest.shares.every(({ bill }) => endedUnpaid(bill));
  const isEqual = latest.shares.some(
    ({ allocation }) => allocation.amountMinor === row.amountMinor,
  );
  if (isUncollected && !isOther && (isEqual || !isOwed)) return { ...latest, isInDoubt: false };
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
export function agrees(row: ListedRow, shares: Share[]): boolean | undefined {
  for (const fact of ['sourceId', 'issuedOn'] as const) {
    const known = shares.flatMap(({ allocation }) => allocation[fact] ?? []);
    if (row[fact] !== undefined && known.length > 0) return known.includes(row[fact]);
  }
  return undefined;
}
