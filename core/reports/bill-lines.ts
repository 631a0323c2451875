import type { Details } from '../domain/bill.js';
import { type Allocation, referenceHash, unreferencedHash } from '../domain/invoice.js';
import type { Money } from '../domain/money.js';
import type { RunName } from '../domain/run.js';

/** One invoice's share of a bill, and what has been refunded of it. */
export interface BillLine extends Allocation {
  refundedMinor: number;
}

export interface RefundedBill extends Money {
  details: Details;
  refundedMinor: number;
  /** What Stripe has accepted of the refunds that name an invoice, by the invoice's hash. */
  refundsByInvoice: Record<string, number> | null;
}

/** What planning adds to the description of a bill of several invoices, and would add again. */
const INVOICE_LIST = /(^Invoices|, invoices) .*/s;

/** The lines' refunds fall short of the bill's by any that is for none of its invoices in particular. */
export function linesOf(bill: RefundedBill, run: RunName): BillLine[] {
  const { invoices } = bill.details;
  if (invoices === undefined) return linesOfGroup(bill, run);
  if (bill.refundedMinor > 0 && bill.refundedMinor === bill.amountMinor) {
    return invoices.map((invoice) => ({ ...invoice, refundedMinor: invoice.amountMinor }));
  }
  const debts = invoices.filter(({ amountMinor }) => amountMinor > 0);
  const only = debts.length === 1 ? debts[0] : undefined;
  let leftMinor = bill.refundedMinor;
  return invoices.map((invoice) => {
    const namedMinor = bill.refundsByInvoice?.[invoice.hash] ?? 0;
    const refundedMinor = invoice === only ? leftMinor : Math.min(namedMinor, leftMinor);
    leftMinor -= refundedMinor;
    return { ...invoice, refundedMinor };
  });
}

/**
 * Release 0.1.0 kept only a bill's sum, which goes on its first line. The lines then add up, and
 * read back as the same bill.
 */
function linesOfGroup(bill: RefundedBill, run: RunName): BillLine[] {
  const { references = [undefined], description = '' } = bill.details;
  const own = references.length > 1 ? description.replace(INVOICE_LIST, '') : description;
  return references.map((reference, index) => ({
    hash: reference === undefined ? unreferencedHash(run, bill.currency) : referenceHash(reference),
    reference,
    description: own || undefined,
    amountMinor: index === 0 ? bill.amountMinor : 0,
    refundedMinor: index === 0 ? bill.refundedMinor : 0,
  }));
}
