import { type Money, majorUnits } from '../domain/money.js';
import { type Reason, describeReason } from '../domain/reasons.js';
import type { Status } from '../domain/statuses.js';
import { type Transaction, pagesOf } from '../platform/database.js';
import type { ListedRow } from './difference/customer.js';
import type { Effect } from './difference/planned-bill.js';

export const LINE_COLUMNS = [
  'line',
  'reference',
  'customer',
  'amount',
  'currency',
  'source_customer',
  'issue_date',
  'due_date',
  'effect',
  'bill_status',
  'bill_amount',
  'reason',
  'bill_key',
] as const;

/** What becomes of one of the source's rows. A row that is refunded or split has more than one. */
export type PlanLine = Record<(typeof LINE_COLUMNS)[number], string | null>;

interface StoredLine {
  row: ListedRow;
  customer: string;
  label: string;
  /** Null for a settled row that changes nothing, and for a further row of the same invoice. */
  bill:
    | (Money & {
        key: string | null;
        effect: Effect | 'refund';
        status: Status;
        reason: Reason | null;
      })
    | null;
}

const PAGE_SIZE = 1000;

/** In the order of the source. */
export async function* planLines(
  snapshot: Transaction,
  planId: string,
): AsyncGenerator<PlanLine[]> {
  const pages = pagesOf<StoredLine>(
    snapshot,
    `SELECT listed.row, customer, label, bill FROM (
       SELECT customer, label, entry AS row, (entry -> 'line')::integer AS line
       FROM billonce.plan_customers, jsonb_array_elements(rows) AS entry WHERE plan_id = $1
     ) AS listed LEFT JOIN (
       SELECT customer, unnest(lines) AS line, key, json_build_object(
         'key', CASE WHEN effect <> 'left' THEN key ELSE refund ->> 'billKey' END,
         'effect', coalesce(effect, action), 'status', status_shown, 'reason', reason,
         'amountMinor', amount_minor, 'currency', currency) AS bill
       FROM billonce.plan_bills WHERE plan_id = $1 AND (effect IS NOT NULL OR action = 'refund')
     ) AS planned USING (customer, line) ORDER BY line, key`,
    [planId],
    PAGE_SIZE,
  );
  for await (const page of pages) yield page.map(asLine);
}

function asLine({ row, customer, label, bill }: StoredLine): PlanLine {
  const unbilled = row.settled ? `the source lists it as ${row.settled}` : 'it adds nothing';
  return {
    line: String(row.line),
    reference: row.reference ?? null,
    customer,
    amount: row.currency === 'xxx' ? null : majorUnits(row),
    currency: row.currency,
    source_customer: label,
    issue_date: row.issuedOn ?? null,
    due_date: row.dueOn ?? null,
    effect: bill?.effect ?? 'left',
    bill_status: bill === null || bill.effect === 'left' ? null : bill.status,
    bill_amount: bill && majorUnits(bill),
    reason: bill ? bill.reason && describeReason(bill.reason) : unbilled,
    bill_key: bill?.key ?? null,
  };
}
