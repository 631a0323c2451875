import type { Details } from '../domain/bill.js';
import type { Allocation } from '../domain/invoice.js';
import type { Money } from '../domain/money.js';
import type { RunName } from '../domain/run.js';
import { type Transaction, pagesOf } from '../platform/database.js';
import { linesOf } from '../reports/bill-lines.js';
import { PAYMENTS_BALANCE } from '../stripe/balance.js';
import { type StoredAmounts, amountsOf } from './amounts.js';
import { originOf } from './categories.js';
import type { DateRange } from './date-range.js';
import type { BooksAmounts, BooksOrigin } from './types.js';

interface StoredBill extends RunName, Money {
  key: string;
  customer: string;
  name: string | null;
  details: Details;
}

interface Facts {
  id: string;
  createdAt: Date;
  category: string;
  description: string | null;
  /** The charge, refund, dispute or payout. */
  source: string | null;
  paymentIntent: string | null;
  /** The automatic payout that it went out in. Null until Stripe has said. */
  payout: string | null;
  /** Whether it was still not available when the copy was made. */
  isPending: boolean;
  /** For a refund that names one of the bill's invoices, that invoice's hash. */
  refundedInvoice: string | null;
}

export interface BookedTransaction extends Facts, BooksAmounts {
  date: string;
  origin: BooksOrigin;
  /** As it stands now. After a failed debit, it may have been corrected. */
  bill: (StoredBill & { invoices: Allocation[] }) | null;
}

type Row = Facts & StoredAmounts & { bill: StoredBill | null };

const PAGE_SIZE = 1000;

// Subqueries, so that rows stream in the index's order however the snapshot plans its joins.
const TRANSACTIONS = `
  SELECT id, created_at AS "createdAt", category, description, source, payment_intent AS "paymentIntent",
    payout, available_at > (SELECT queued_at FROM billonce.balance_copy) AS "isPending",
    currency, amount_minor AS "amountMinor", fee_minor AS "feeMinor", tax_minor AS "taxMinor",
    billed_minor AS "billedMinor", billed_currency AS "billedCurrency", exchange_rate AS "exchangeRate",
    CASE WHEN category IN ('refund', 'refund_failure') THEN (
      SELECT min(invoice) FROM billonce.refunds WHERE stripe_refund = source COLLATE "default"
    ) END AS "refundedInvoice",
    (
      SELECT json_build_object('key', key, 'customer', customer, 'details', details,
        'amountMinor', bills.amount_minor, 'currency', bills.currency,
        'name', (SELECT name FROM billonce.customers WHERE customers.id = customer),
        'series', (SELECT series FROM billonce.runs WHERE runs.id = run_id),
        'period', (SELECT period FROM billonce.runs WHERE runs.id = run_id))
      FROM billonce.bills WHERE key = bill_key
    ) AS bill
  FROM billonce.balance_transactions
  WHERE created_at >= $1 AND created_at < $2 AND balance_type = $3
    AND ($4::text[] IS NULL OR category = ANY ($4))
  ORDER BY created_at, id`;

/** The range's movements in the payments balance, oldest first, a page at a time. */
export async function* listTransactions(
  snapshot: Transaction,
  range: DateRange,
  categories?: readonly string[],
): AsyncGenerator<BookedTransaction[]> {
  const values = [range.since, range.until, PAYMENTS_BALANCE, categories];
  for await (const rows of pagesOf<Row>(snapshot, TRANSACTIONS, values, PAGE_SIZE)) {
    yield rows.map((row) => ({
      id: row.id,
      date: range.dateOf(row.createdAt),
      createdAt: row.createdAt,
      category: row.category,
      origin: originOf(row.category, row.bill !== null),
      description: row.description,
      source: row.source,
      paymentIntent: row.paymentIntent,
      ...amountsOf(row),
      payout: row.payout,
      isPending: row.isPending,
      refundedInvoice: row.refundedInvoice,
      bill: row.bill && { ...row.bill, invoices: invoicesOf(row.bill) },
    }));
  }
}

function invoicesOf(bill: StoredBill): Allocation[] {
  return (
    bill.details.invoices ?? linesOf({ ...bill, refundedMinor: 0, refundsByInvoice: null }, bill)
  );
}
