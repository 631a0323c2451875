import { DUPLICATE_WINDOW_DAYS } from '../domain/listed-payment.js';
import type { Run } from '../ledger/runs.js';
import type { Queryable } from '../platform/database.js';
import type { OtherPayments } from './evidence.js';

export interface PaymentsBesideBill extends OtherPayments {
  key: string;
  /** An equal amount after this time is taken for a later debt. Null while the bill is unpaid. */
  untilMs: number | null;
}

export async function paymentsBeside(
  database: Queryable,
  keys: string[],
): Promise<PaymentsBesideBill[]> {
  const { rows } = await database.query<PaymentsBesideBill>(
    `SELECT key, coalesce(shown_payments, '{}') AS shown,
       billonce.unix_ms(coalesce(
         (SELECT min(at) FROM billonce.run_events AS approval
           WHERE (approval.run_id, approval.plan_id, action) = (bills.run_id, bills.plan_id, 'approved')),
         runs.created_at) - $2 * interval '24 hours') AS "sinceMs",
       billonce.unix_ms(paid_at + $2 * interval '24 hours') AS "untilMs",
       ARRAY(SELECT DISTINCT jsonb_array_elements_text(details -> 'references')
         FROM billonce.bills AS each WHERE each.customer = bills.customer AND NOT set_aside
           AND (status NOT IN ('skipped', 'cancelled') OR reason ->> 'settled' = 'paid')) AS "references",
       (SELECT coalesce(jsonb_agg(payment ORDER BY other.created_at DESC), '[]')
         FROM billonce.other_payments AS other WHERE other.customer = bills.customer) AS payments
     FROM billonce.bills JOIN billonce.runs ON runs.id = run_id WHERE key = ANY ($1)`,
    [keys, DUPLICATE_WINDOW_DAYS],
  );
  return rows;
}

/** The run's next bills that count as billed, and whose customer has an unmatched payment. */
export async function billsBesidePayments(
  database: Queryable,
  run: Run,
  afterSeq: number,
): Promise<{ key: string; seq: number }[]> {
  const { rows } = await database.query<{ key: string; seq: number }>(
    `SELECT key, seq FROM billonce.bills
     WHERE run_id = $1 AND seq > $2 AND NOT set_aside AND billonce.counts_as_billed(status)
       AND (SELECT true FROM billonce.unmatched_payments AS other
         WHERE other.customer = bills.customer LIMIT 1)
     ORDER BY seq LIMIT 500`,
    [run.id, afterSeq],
  );
  return rows;
}
