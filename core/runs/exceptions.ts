import type { Money } from '../domain/money.js';
import { type Unworded, type WordedReason, withWordedReason } from '../domain/reasons.js';
import type { Status } from '../domain/statuses.js';
import type { Run } from '../ledger/runs.js';
import type { Queryable } from '../platform/database.js';

export interface Exception extends Money, WordedReason {
  customer: string;
  references: string[];
  status: Status;
  paymentIntent: string | null;
}

/**
 * The bills that need attention, in `status` and in the report alike, most urgent first. A pending
 * bill is among them only if it has a reason, which means that its attempts have met a fault.
 */
export const WORTH_A_LOOK = [
  'unknown',
  'held',
  'pending',
  'disputed',
  'failed',
  'needs_customer',
  'retrying',
] as const satisfies Status[];
/** Chosen from among this many, so that it costs the same on any run. */
const SAMPLE = 5000;

/** Some of the bills that have not simply been paid, with the reason for each. */
export async function sampleExceptions(
  database: Queryable,
  run: Run,
  limit: number,
): Promise<Exception[]> {
  const { rows } = await database.query<Unworded<Exception>>(
    `SELECT customer, status, reason, amount_minor AS "amountMinor", currency,
       payment_intent AS "paymentIntent", coalesce(details -> 'references', '[]') AS "references"
     FROM (
       SELECT customer, status, reason, amount_minor, currency, payment_intent, details
       FROM billonce.bills WHERE run_id = $1 AND reason IS NOT NULL
       ORDER BY seq LIMIT ${SAMPLE}
     ) AS sample
     WHERE status = ANY ($2::text[]) ORDER BY array_position($2, status::text), customer LIMIT $3`,
    [run.id, WORTH_A_LOOK, limit],
  );
  return rows.map(withWordedReason);
}

export async function countHeldRejectedRows(database: Queryable, run: Run): Promise<number> {
  const { rows } = await database.query<{ count: number }>(
    `SELECT count(*) FROM billonce.bills WHERE run_id = $1 AND set_aside AND status = 'held'`,
    [run.id],
  );
  return rows[0]?.count ?? 0;
}
