import { majorUnits } from '../domain/money.js';
import type { RunName } from '../domain/run.js';
import type { Status } from '../domain/statuses.js';
import type { ListedBill } from './listed-bills.js';

/** Named so that `plan` reads a report as it reads any other file. */
export const COLUMNS = [
  'reference',
  'customer',
  'source_customer',
  'amount',
  'currency',
  'status',
  'reason',
  'refunded',
  'paid_at',
  'payment_intent',
  'charge',
  'rebillable',
  'description',
  'payment_method',
  'statement_suffix',
  'receipt_email',
  'series',
  'period',
  'bill_key',
  'mandate',
] as const;

export type ReportRow = Record<(typeof COLUMNS)[number], string | null> & {
  metadata: Record<string, string>;
};

/** Unpaid for certain. A held bill is left out too: it may have been paid in another way. */
const REBILLABLE: Status[] = ['pending', 'retrying', 'needs_customer', 'failed', 'cancelled'];

/** What planning adds to the description of a bill of several invoices, and would add again. */
const INVOICE_LIST = /(^Invoices|, invoices) .*/s;

/**
 * One row for each invoice, so that each can be looked up. The ledger keeps only a bill's sum, which
 * goes on its first row: a column then adds up, and the rows read back as the same bill.
 */
export function rowsOf(bill: ListedBill, { series, period }: RunName): ReportRow[] {
  const { currency, details, status } = bill;
  const { references = [null], description = '' } = details;
  const isRebillable =
    !bill.setAside &&
    REBILLABLE.includes(status) &&
    (bill.closingAs === null || bill.closingAs === 'cancelled' || bill.closingAs === 'failed');
  return references.map((reference, index) => ({
    reference,
    customer: bill.customer,
    source_customer: bill.label,
    amount: majorUnits({ amountMinor: index === 0 ? bill.amountMinor : 0, currency }),
    currency,
    status,
    reason: bill.reason,
    refunded: majorUnits({ amountMinor: index === 0 ? bill.refundedMinor : 0, currency }),
    paid_at: bill.paidAt?.toISOString() ?? null,
    payment_intent: bill.paymentIntent,
    charge: bill.charge,
    rebillable: isRebillable ? 'yes' : 'no',
    description:
      (references.length > 1 ? description.replace(INVOICE_LIST, '') : description) || null,
    payment_method: details.paymentMethod ?? null,
    statement_suffix: details.statementSuffix ?? null,
    receipt_email: details.receiptEmail ?? null,
    series,
    period,
    bill_key: bill.key,
    mandate: details.mandate ?? null,
    metadata: details.metadata ?? {},
  }));
}
