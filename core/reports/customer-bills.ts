import type { Closing, Details } from '../domain/bill.js';
import type { Money } from '../domain/money.js';
import { type Unworded, type WordedReason, withWordedReason } from '../domain/reasons.js';
import type { RunName } from '../domain/run.js';
import type { Status } from '../domain/statuses.js';
import type { Queryable } from '../platform/database.js';
import { type BillLine, type RefundedBill, linesOf } from './bill-lines.js';
import type { Found } from './find-in-ledger.js';

export interface CustomerBill extends RunName, Money, WordedReason {
  key: string;
  customer: string;
  /** An approved row that could not be the customer's bill. It is never charged. */
  setAside: boolean;
  details: Details;
  /** A bill of release 0.1.0 has its whole sum on the first. */
  invoices: BillLine[];
  status: Status;
  closing: (Omit<Closing, 'reason'> & WordedReason) | null;
  dueAt: Date | null;
  paidAt: Date | null;
  refundedMinor: number;
  paymentIntent: string | null;
  canceledIntents: string[];
  charge: string | null;
}

/** In the order of the keys. */
export async function readBillsByKey(database: Queryable, keys: string[]): Promise<CustomerBill[]> {
  const bills = await readFoundBills(database, { customers: [], keys }, {});
  const byKey = new Map(bills.map((bill) => [bill.key, bill]));
  return keys.flatMap((key) => byKey.get(key) ?? []);
}

export async function readFoundBills(
  database: Queryable,
  { customers, keys }: Found,
  { series, period }: Partial<RunName>,
): Promise<CustomerBill[]> {
  const { rows } = await database.query<
    Unworded<Omit<CustomerBill, 'closing' | 'invoices'>> &
      RefundedBill & { closing: Closing | null }
  >(
    `SELECT key, series, period, customer, set_aside AS "setAside", amount_minor AS "amountMinor",
       currency, details, status, bills.reason, closing,
       nullif(due_at, 'infinity') AS "dueAt", coalesce(charged_at, paid_at) AS "paidAt",
       refunded_minor AS "refundedMinor", billonce.refunds_by_invoice(key) AS "refundsByInvoice",
       payment_intent AS "paymentIntent", canceled_intents AS "canceledIntents", charge
     FROM (
       -- Each part has an index of its own.
       SELECT * FROM billonce.bills WHERE NOT set_aside AND customer = ANY ($1)
       UNION ALL
       SELECT * FROM billonce.bills WHERE set_aside AND customer = ANY ($1)
       UNION ALL
       SELECT * FROM billonce.bills WHERE key = ANY ($4) AND customer <> ALL ($1)
     ) AS bills JOIN billonce.runs ON runs.id = run_id
     WHERE series = coalesce($2, series) AND period = coalesce($3, period)
     ORDER BY billonce.period_start(period), series, customer, set_aside, seq`,
    [customers, series, period, keys],
  );
  return rows.map(({ refundsByInvoice, ...row }) => ({
    ...withWordedReason(row),
    invoices: linesOf({ ...row, refundsByInvoice }, row),
    closing: row.closing && withWordedReason(row.closing),
  }));
}
