import type { Refund, SeenRefund } from '../domain/refund.js';
import type { Run } from '../ledger/runs.js';
import type { Queryable } from '../platform/database.js';

/** What the refund workflow reads and writes. */

export interface StoredRefund extends Refund {
  version: number;
}

export interface PendingRefunds {
  anyOpen: boolean;
  /** Some wait for a charge that is in flight, or for a PaymentIntent to be cancelled. */
  anySettling: boolean;
  /** Until one is due. Null if all wait for their payments. */
  waitMs: number | null;
}

/** The longest overdue first, with the ledger's clock. */
export async function dueRefunds(
  database: Queryable,
  run: Run,
  limit: number,
): Promise<(StoredRefund & { nowMs: number })[]> {
  const { rows } = await database.query<StoredRefund & { nowMs: number }>(
    `SELECT key, bill_key AS "billKey", part, version, payment_intent AS "paymentIntent",
       amount_minor AS "amountMinor", currency, approved, status, detail, looks,
       in_addition_to AS "inAdditionTo",
       stripe_refund AS "stripeRefund", send_number AS "sendNumber",
       earlier_failures AS "earlierFailures", billonce.unix_ms(doubt_until) AS "doubtUntilMs",
       billonce.unix_ms(due_at) AS "dueAtMs", billonce.unix_ms(now()) AS "nowMs"
     FROM billonce.refunds WHERE run_id = $1 AND due_at <= now() ORDER BY due_at LIMIT $2`,
    [run.id, limit],
  );
  return rows;
}

/** Writes the refund unless it has been written since `version` was read, and says whether it did. */
export async function saveRefund(
  database: Queryable,
  refund: Refund,
  version: number,
): Promise<boolean> {
  const { rowCount } = await database.query(
    `UPDATE billonce.refunds SET
       version = refunds.version + 1, amount_minor = "amountMinor", approved = given.approved,
       status = given.status, detail = given.detail, stripe_refund = "stripeRefund",
       due_at = coalesce(to_timestamp("dueAtMs" / 1000.0),
         CASE given.status WHEN 'waiting' THEN timestamptz 'infinity' END),
       looks = given.looks, send_number = "sendNumber", earlier_failures = "earlierFailures",
       doubt_until = to_timestamp("doubtUntilMs" / 1000.0)
     FROM json_to_record($3) AS given (
       "amountMinor" bigint, approved boolean, status text, detail text, "stripeRefund" text,
       "dueAtMs" bigint, looks integer, "sendNumber" integer, "earlierFailures" integer,
       "doubtUntilMs" bigint)
     WHERE key = $1 AND version = $2`,
    [refund.key, version, JSON.stringify(refund)],
  );
  return rowCount === 1;
}

/** Takes an open refund out of the queue. Its idempotency key stays, in case it has been sent. */
export async function holdRefund(database: Queryable, key: string, detail: string): Promise<void> {
  await database.query(
    `UPDATE billonce.refunds SET version = version + 1, status = 'held', detail = $2, due_at = NULL
     WHERE key = $1 AND due_at IS NOT NULL`,
    [key, detail],
  );
}

/** A page of the keys of refunds that were approved and are not to be made, in order. */
export async function abandonedRefundKeys(
  database: Queryable,
  run: Run,
  afterKey: string,
  limit: number,
): Promise<string[]> {
  const { rows } = await database.query<{ key: string }>(
    `SELECT key FROM billonce.refunds
     WHERE run_id = $1 AND key > $2 AND status IN ('dropped', 'held', 'stopped')
     ORDER BY key LIMIT $3`,
    [run.id, afterKey, limit],
  );
  return rows.map(({ key }) => key);
}

/** Makes due the refunds whose payment has been decided since they began to wait for it. */
export async function wakeDecidedRefunds(database: Queryable, run: Run): Promise<void> {
  await database.query(
    `UPDATE billonce.refunds SET version = refunds.version + 1, due_at = now(), detail = NULL
     FROM billonce.bills
     WHERE refunds.run_id = $1 AND refunds.due_at = 'infinity' AND bills.key = bill_key
       AND billonce.payment_is_decided(bills, refunds)`,
    [run.id],
  );
}

export async function pendingRefundsOf(database: Queryable, run: Run): Promise<PendingRefunds> {
  const { rows } = await database.query<PendingRefunds>(
    `SELECT min(due_at) IS NOT NULL AS "anyOpen",
       CASE WHEN isfinite(min(due_at)) THEN
         floor(extract(epoch FROM min(due_at) - now()) * 1000)::bigint END AS "waitMs",
       EXISTS (
         SELECT FROM billonce.refunds JOIN billonce.bills ON bills.key = bill_key
         WHERE refunds.run_id = $1 AND refunds.due_at = 'infinity' AND bills.status <> 'processing'
       ) AS "anySettling"
     FROM billonce.refunds WHERE run_id = $1 AND due_at IS NOT NULL`,
    [run.id],
  );
  return rows[0] as PendingRefunds;
}

/**
 * Records what Stripe has since made of refunds that were answered or given up on. One that
 * succeeded can fail weeks later, when no workflow is open for it.
 */
export async function noteLateOutcomes(database: Queryable, listed: SeenRefund[]): Promise<void> {
  const ours = listed.filter(({ key }) => key !== null);
  if (ours.length === 0) return;
  await database.query(
    `UPDATE billonce.refunds SET version = version + 1, status = seen.status, detail = failure,
       stripe_refund = id, amount_minor = "amountMinor",
       due_at = NULL
     FROM json_to_recordset($1)
       AS seen (id text, key text, "amountMinor" bigint, status text, failure text)
     WHERE refunds.key = ANY ($2) AND refunds.key = seen.key AND CASE WHEN stripe_refund = id
       THEN (refunds.status, seen.status) IN
         (('pending', 'succeeded'), ('pending', 'failed'), ('succeeded', 'failed'),
          ('held', 'succeeded'), ('held', 'failed'))
       ELSE refunds.status IN ('failed', 'dropped', 'stopped', 'held') AND seen.status = 'succeeded' END`,
    [JSON.stringify(ours), ours.map(({ key }) => key)],
  );
}
