import { type Unworded, type WordedReason, withWordedReason } from '../domain/reasons.js';
import type { Status } from '../domain/statuses.js';
import type { Run } from '../ledger/runs.js';
import { type Transaction, pagesOf } from '../platform/database.js';
import { type BillLine, type RefundedBill, linesOf } from './bill-lines.js';

export interface ListedBill extends RefundedBill, WordedReason {
  key: string;
  customer: string;
  /** The customer as the source wrote it. */
  label: string;
  setAside: boolean;
  lines: BillLine[];
  status: Status;
  /** The status that the bill takes once its PaymentIntent is cancelled, if that is under way. */
  closingAs: Status | null;
  awaitsCorrection: boolean;
  paidAt: Date | null;
  paymentIntent: string | null;
  charge: string | null;
  recoveredBy: string | null;
  hasNoAddress: boolean;
}

const PAGE_SIZE = 1000;

/** The plan's row that each bill came from, as `planned`. A row that was rejected may have none. */
export const JOIN_PLANNED = `LEFT JOIN billonce.plan_bills AS planned
  ON (planned.plan_id, planned.key) = (bills.plan_id, bills.key)`;

/** The run's bills in the order of their source, in pages. Rows that were rejected come last. */
export async function* listBills(
  snapshot: Transaction,
  run: Run,
  statuses: readonly Status[],
): AsyncGenerator<ListedBill[]> {
  const pages = pagesOf<Unworded<Omit<ListedBill, 'lines'>>>(
    snapshot,
    `SELECT bills.key, bills.customer, coalesce(label, bills.customer) AS label,
       bills.set_aside AS "setAside", bills.amount_minor AS "amountMinor", bills.currency,
       bills.details, bills.status, bills.reason, closing ->> 'status' AS "closingAs",
       closing -> 'terms' IS NOT NULL AS "awaitsCorrection", refunded_minor AS "refundedMinor",
       CASE WHEN refunded_minor > 0 THEN billonce.refunds_by_invoice(bills.key) END AS "refundsByInvoice",
       coalesce(charged_at, paid_at) AS "paidAt", payment_intent AS "paymentIntent", charge,
       recovered_by AS "recoveredBy", untold.key IS NOT NULL AS "hasNoAddress"
     FROM billonce.bills ${JOIN_PLANNED}
     LEFT JOIN (SELECT key, recovered_by FROM billonce.recoveries WHERE run_id = $1) AS recovered
       ON recovered.key = bills.key
     LEFT JOIN (SELECT key FROM billonce.bills_with_no_address WHERE run_id = $1) AS untold
       ON untold.key = bills.key
     WHERE run_id = $1 AND bills.status = ANY ($2::text[])
     ORDER BY bills.set_aside, lines[1], seq`,
    [run.id, statuses],
    PAGE_SIZE,
  );
  for await (const page of pages) {
    yield page.map((bill) => ({ ...withWordedReason(bill), lines: linesOf(bill, run) }));
  }
}

export async function metadataKeysOf(snapshot: Transaction, run: Run): Promise<string[]> {
  const { rows } = await snapshot.query<{ name: string }>(
    `SELECT DISTINCT jsonb_object_keys(details -> 'metadata') AS name
     FROM billonce.bills WHERE run_id = $1 AND details ? 'metadata' ORDER BY 1`,
    [run.id],
  );
  return rows.map(({ name }) => name);
}
