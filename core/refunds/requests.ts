import type { By } from '../collection/intervention-queries.js';
import { WHOLE } from '../domain/refund.js';
import type { Run } from '../ledger/runs.js';
import { type Queryable, type Transaction, pagesOf } from '../platform/database.js';

/** What an operator's request to refund, or to stop refunding, does to the ledger. */

/** Some refunds of a run. A request is a list of these. */
export interface RefundScope {
  run: Run;
  /** The bills' keys, or null for the whole period. */
  keys: string[] | null;
  /** Null takes in every part that has been asked for. */
  part: number | null;
  /** The hash of the invoice that a partial refund is for, where its bill also has others. */
  invoice?: string;
  /** Of a partial refund. Zero if nothing is left for it. */
  amountMinor?: number;
}

/** What a partial refund adds to a request. */
export interface PartialTerms {
  amountMinor?: number;
  /** Stripe's ids of the refunds made outside billonce that this one is said not to be. */
  inAdditionTo: string[];
}

export interface RefundApproval {
  key: string;
  customer: string;
  /** The most that may be given back. */
  amount: number;
  currency: string;
  payment_intent: string;
}

export function scopeValues({ run, keys, part }: RefundScope): unknown[] {
  return [run.id, keys, part];
}

/**
 * Asks for a refund of each payment in scope that has succeeded or still may. One that is open is
 * looked at again now, one that gave nothing back starts afresh, and one that succeeded stays.
 */
export async function requestRefunds(
  transaction: Transaction,
  scope: RefundScope,
  inAdditionTo: string[],
  by: By,
): Promise<void> {
  const isUndo = scope.keys === null;
  await transaction.query(
    `UPDATE billonce.refunds SET version = refunds.version + 1, approved = true, looks = 0,
       due_at = now(), in_addition_to = $4
     FROM billonce.bills
     WHERE billonce.is_in_refund_scope(bills, $1, $2) AND (bill_key, part) = (bills.key, $3) AND refunds.due_at IS NOT NULL
       AND (isfinite(refunds.due_at) OR billonce.payment_is_decided(bills, refunds))`,
    [...scopeValues(scope), inAdditionTo],
  );
  // A refund that a bug has held may have been made, which only another look will show.
  await transaction.query(
    `UPDATE billonce.refunds SET version = refunds.version + 1, status = 'waiting', detail = NULL,
       looks = 0, due_at = now()
     FROM billonce.bills
     WHERE billonce.is_in_refund_scope(bills, $1, $2) AND (bill_key, part) = (bills.key, $3) AND refunds.status = 'held'
       AND bills.status IN ('refunded', 'disputed')`,
    scopeValues(scope),
  );
  const { rowCount } = await transaction.query(
    `INSERT INTO billonce.refunds (key, run_id, bill_key, part, payment_intent, amount_minor,
       currency, requested_by, reason, due_at, in_addition_to, invoice, undo)
     SELECT billonce.refund_key(key, $3), run_id, key, $3, payment_intent,
       coalesce($4, amount_minor - refunded_minor), currency, $5, $6, now(), $7, $8, $9
     FROM billonce.bills
     WHERE billonce.is_in_refund_scope(bills, $1, $2) AND payment_intent IS NOT NULL
       AND status NOT IN ('refunded', 'disputed')
     ON CONFLICT (key) DO UPDATE SET
       (payment_intent, amount_minor, currency, requested_by, reason) = (excluded.payment_intent,
         excluded.amount_minor, excluded.currency, excluded.requested_by, excluded.reason),
       version = refunds.version + 1, requested_at = now(), approved = true, status = 'waiting',
       detail = NULL, stripe_refund = NULL, due_at = now(), looks = 0, in_addition_to = $7,
       invoice = $8, undo = $9
     WHERE refunds.status IN ('failed', 'dropped', 'stopped', 'held')
       OR (refunds.status = 'waiting' AND refunds.payment_intent <> excluded.payment_intent)`,
    [
      ...scopeValues(scope),
      scope.amountMinor,
      by.actor,
      by.reason,
      inAdditionTo,
      scope.invoice,
      isUndo,
    ],
  );
  // What is refunded by name is never billed again, even if an undo asked for the refund first.
  await transaction.query(
    `UPDATE billonce.refunds SET undo = false WHERE bill_key = ANY ($1) AND part = $2 AND undo`,
    [scope.keys, scope.part],
  );
  if (rowCount && isUndo) await noteEvent(transaction, scope.run, 'refunds requested', by);
}

/** The transaction's time, as text that keeps its microseconds. */
export async function timeOfRequest(transaction: Transaction): Promise<string> {
  const { rows } = await transaction.query<{ at: string }>('SELECT now()::text AS at');
  return (rows[0] as { at: string }).at;
}

/** Stops the refunds that were asked for at this time. Call it before any can have been sent. */
export async function stopRequest(
  database: Queryable,
  run: Run,
  requestedAt: string,
  detail: string,
): Promise<void> {
  await database.query(
    `UPDATE billonce.refunds SET version = version + 1, approved = false, status = 'stopped',
       detail = $3, due_at = NULL
     WHERE run_id = $1 AND requested_at = $2 AND status = 'waiting'`,
    [run.id, requestedAt, detail],
  );
}

/** Gives up the held refunds of these bills, and counts them. */
export async function dropHeldRefunds(
  database: Queryable,
  { run, keys, invoice }: RefundScope,
  by: By,
): Promise<number> {
  const { rowCount } = await database.query(
    `UPDATE billonce.refunds SET version = refunds.version + 1, status = 'dropped',
       detail = concat_ws(': ', 'dropped by ' || $3, $4::text)
     FROM billonce.bills
     WHERE billonce.is_in_refund_scope(bills, $1, $2) AND bills.key = bill_key AND refunds.status = 'held'
       AND ($5::text IS NULL OR invoice = $5)`,
    [run.id, keys, by.actor, by.reason, invoice],
  );
  return rowCount ?? 0;
}

/** What the vault must allow for the scope's refunds that have yet to be made, in pages. */
export function refundApprovals(
  transaction: Transaction,
  scope: RefundScope,
  pageSize: number,
): AsyncGenerator<RefundApproval[]> {
  // What is left of a payment is known only when its refund is sent.
  return pagesOf<RefundApproval>(
    transaction,
    `SELECT refunds.key, customer, refunds.currency, refunds.payment_intent,
       CASE part WHEN ${WHOLE} THEN bills.amount_minor ELSE refunds.amount_minor END AS amount
     FROM billonce.refunds JOIN billonce.bills
       ON (bills.key, bills.payment_intent) = (bill_key, refunds.payment_intent)
     WHERE billonce.is_in_refund_scope(bills, $1, $2) AND part = $3
       AND refunds.status IN ('waiting', 'unknown')`,
    scopeValues(scope),
    pageSize,
  );
}

/** Stops some of the run's refunds, and gives their keys. One that may have left stays `unknown`. */
export async function stopSomeRefunds(
  transaction: Transaction,
  run: Run,
  by: By,
  limit: number,
): Promise<string[]> {
  const { rows } = await transaction.query<{ key: string }>(
    `UPDATE billonce.refunds SET version = version + 1, approved = false,
       detail = concat_ws(': ', 'stopped by ' || $2, $3::text),
       status = CASE status WHEN 'waiting' THEN 'stopped' ELSE status END,
       due_at = CASE status WHEN 'unknown' THEN now() END
     WHERE key IN (
       SELECT key FROM billonce.refunds
       WHERE run_id = $1 AND due_at IS NOT NULL AND approved AND status <> 'pending'
       LIMIT $4 FOR UPDATE
     ) RETURNING key`,
    [run.id, by.actor, by.reason, limit],
  );
  return rows.map(({ key }) => key);
}

export async function noteEvent(
  database: Queryable,
  run: Run,
  action: 'refunds requested' | 'refunds stopped',
  by: By,
): Promise<void> {
  await database.query(
    'INSERT INTO billonce.run_events (run_id, action, actor, reason) VALUES ($1, $2, $3, $4)',
    [run.id, action, by.actor, by.reason],
  );
}
