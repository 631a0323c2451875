import { majorUnits } from '../domain/money.js';
import type { RunName } from '../domain/run.js';
import type { BillLine } from './bill-lines.js';
import type { ListedBill } from './listed-bills.js';
import { type Takeovers, rebillableLines } from './rebilling.js';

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
  'tax',
  'issue_date',
  'due_date',
  'source_id',
  'whole_amount',
  'taken_over_by',
  'recovered_by',
  'no_address',
] as const;

/** These hold billonce's own numbers, and never a user's text. */
export const AMOUNT_COLUMNS: readonly string[] = ['amount', 'refunded', 'tax', 'whole_amount'];

export type ReportRow = Record<(typeof COLUMNS)[number], string | null> & {
  metadata: Record<string, string>;
};

/** A row for each invoice, and one more for refunds that name none, so that each column adds up. */
export function rowsOf(bill: ListedBill, run: RunName, takeovers: Takeovers): ReportRow[] {
  const { currency, details, lines } = bill;
  const rebillable = rebillableLines(bill, run, takeovers);
  const major = (amountMinor: number | undefined): string | null =>
    amountMinor === undefined ? null : majorUnits({ amountMinor, currency });
  const unnamedMinor = lines.reduce((rest, line) => rest - line.refundedMinor, bill.refundedMinor);
  const unnamed: BillLine[] =
    unnamedMinor > 0 ? [{ hash: '', amountMinor: 0, refundedMinor: unnamedMinor }] : [];
  return [...lines, ...unnamed].map((line) => ({
    reference: line.reference ?? null,
    customer: bill.customer,
    source_customer: bill.label,
    amount: major(line.amountMinor),
    currency,
    status: bill.status,
    reason: bill.reason,
    refunded: major(line.refundedMinor),
    paid_at: bill.paidAt?.toISOString() ?? null,
    payment_intent: bill.paymentIntent,
    charge: bill.charge,
    rebillable: rebillable.includes(line) ? 'yes' : 'no',
    description: line.description ?? null,
    payment_method: details.paymentMethod ?? null,
    statement_suffix: details.statementSuffix ?? null,
    receipt_email: details.receiptEmail ?? null,
    series: run.series,
    period: run.period,
    bill_key: bill.key,
    mandate: details.mandate ?? null,
    tax: major(line.taxMinor),
    issue_date: line.issuedOn ?? null,
    due_date: line.dueOn ?? null,
    source_id: line.sourceId ?? null,
    whole_amount: major(line.totalMinor),
    taken_over_by: takeovers.get(line) ?? null,
    recovered_by: bill.recoveredBy,
    no_address: bill.hasNoAddress ? 'yes' : null,
    metadata: details.metadata ?? {},
  }));
}
