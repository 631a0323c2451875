import type { Closing, Details } from '../domain/bill.js';
import type { Money } from '../domain/money.js';
import { type Unworded, type WordedReason, withWordedReason } from '../domain/reasons.js';
import type { RunName } from '../domain/run.js';
import type { Status } from '../domain/statuses.js';
import type { Queryable } from '../platform/database.js';

export interface CustomerBill extends RunName, Money, WordedReason {
  key: string;
  customer: string;
  /** An approved row that could not be the customer's bill. It is never charged. */
  setAside: boolean;
  details: Details;
  status: Status;
  closing: (Omit<Closing, 'reason'> & WordedReason) | null;
  dueAt: Date | null;
  paidAt: Date | null;
  refundedMinor: number;
  paymentIntent: string | null;
  canceledIntents: string[];
  charge: string | null;
}

/** The bills of every customer that one of `names` stands for: as an id, or as a source's text. */
export async function billsOfCustomer(
  database: Queryable,
  names: string[],
  { series, period }: Partial<RunName>,
): Promise<CustomerBill[]> {
  const { rows } = await database.query<
    Unworded<Omit<CustomerBill, 'closing'>> & { closing: Closing | null }
  >(
    `WITH named AS (
       SELECT $1::text[] || ARRAY(
         SELECT DISTINCT customer FROM billonce.plan_bills WHERE alias = ANY ($1)) AS customers
     )
     SELECT key, series, period, customer, set_aside AS "setAside", amount_minor AS "amountMinor",
       currency, details, status, bills.reason, closing,
       nullif(due_at, 'infinity') AS "dueAt", paid_at AS "paidAt", refunded_minor AS "refundedMinor",
       payment_intent AS "paymentIntent", canceled_intents AS "canceledIntents", charge
     FROM (
       -- Each half has an index of its own.
       SELECT * FROM billonce.bills WHERE NOT set_aside AND customer = ANY ((TABLE named)::text[])
       UNION ALL
       SELECT * FROM billonce.bills WHERE set_aside AND customer = ANY ((TABLE named)::text[])
     ) AS bills JOIN billonce.runs ON runs.id = run_id
     WHERE series = coalesce($2, series) AND period = coalesce($3, period)
     ORDER BY billonce.period_start(period), series, customer, set_aside, seq`,
    [names, series, period],
  );
  return rows.map((row) => ({
    ...withWordedReason(row),
    closing: row.closing && withWordedReason(row.closing),
  }));
}
