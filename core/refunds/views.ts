import type { Money } from '../domain/money.js';
import type { RefundStatus } from '../domain/refund.js';
import type { Status } from '../domain/statuses.js';
import type { Queryable, Transaction } from '../platform/database.js';
import { type RefundScope, scopeValues } from './requests.js';

/** What an operator is shown before and after asking for refunds. */

export type Effect =
  'refund' | 'refund_again' | 'refund_if_paid' | 'stop' | 'refunded' | 'disputed' | 'unpaid';

export interface RunningTotal<Kind> extends Money {
  kind: Kind;
  count: number;
}

/** A bill, as one partial refund of it finds it. */
export interface RefundableBill extends Money {
  key: string;
  customer: string;
  status: Status;
  refundKey: string;
  /** Of this same refund, if it is under way or has been made. */
  askedMinor: number | null;
  askedInvoice: string | null;
  /** The outside refunds that this same refund has already been told apart from. */
  inAdditionTo: string[];
  /** What anyone's other refunds leave of the payment, counting those that have yet to be made. */
  leftMinor: number;
  /** The invoice's share of the payment, or all of it if the refund names no invoice. */
  invoiceMinor: number;
  invoiceRefundedMinor: number;
  /** The keys of the refunds that are known to be for one invoice. */
  attributedKeys: string[];
}

export interface RefundException extends Money {
  customer: string;
  status: RefundStatus;
  detail: string | null;
  stripeRefund: string | null;
}

/** For a scope of one bill and one part. */
export async function refundableBill(
  database: Queryable,
  scope: RefundScope,
): Promise<RefundableBill> {
  const { rows } = await database.query<RefundableBill>(
    `SELECT bills.key, customer, bills.status, bills.amount_minor AS "amountMinor", bills.currency,
       billonce.refund_key(bills.key, $3) AS "refundKey", own.invoice AS "askedInvoice",
       CASE WHEN own.due_at IS NOT NULL OR own.status = 'succeeded' THEN own.amount_minor END AS "askedMinor",
       coalesce(own.in_addition_to, '{}') AS "inAdditionTo",
       (bills.amount_minor - greatest(refunded_minor, sent_minor) - unsent_minor)::bigint AS "leftMinor",
       coalesce((
         SELECT (share ->> 'amountMinor')::bigint FROM jsonb_array_elements(details -> 'invoices') AS share
         WHERE share ->> 'hash' = $4 LIMIT 1), bills.amount_minor) AS "invoiceMinor",
       invoice_minor::bigint AS "invoiceRefundedMinor", attributed AS "attributedKeys"
     FROM billonce.bills
     -- A refund of an earlier PaymentIntent was never made.
     LEFT JOIN billonce.refunds AS own
       ON (own.bill_key, own.part, own.payment_intent) = (bills.key, $3, bills.payment_intent),
     LATERAL (
       SELECT coalesce(sum(amount_minor) FILTER (WHERE status IN ('pending', 'succeeded')), 0) AS sent_minor,
         coalesce(sum(amount_minor) FILTER (WHERE status IN ('waiting', 'unknown')), 0) AS unsent_minor,
         coalesce(sum(amount_minor) FILTER (WHERE invoice = $4), 0) AS invoice_minor,
         coalesce(array_agg(key) FILTER (WHERE invoice IS NOT NULL), '{}') AS attributed
       FROM billonce.refunds
       WHERE (bill_key, payment_intent) = (bills.key, bills.payment_intent) AND part NOT IN (0, $3)
         AND (due_at IS NOT NULL OR status = 'succeeded')
     ) AS others
     WHERE billonce.is_in_refund_scope(bills, $1, $2)`,
    [...scopeValues(scope), scope.invoice],
  );
  return rows[0] as RefundableBill;
}

/** Those of the bills whose payment went back in the undo of their whole period. */
export async function undoneKeys(database: Queryable, keys: string[]): Promise<string[]> {
  const { rows } = await database.query<{ key: string }>(
    `SELECT bills.key FROM billonce.bills JOIN billonce.refunds ON bill_key = bills.key
     WHERE bills.key = ANY ($1) AND bills.status = 'refunded' AND undo`,
    [keys],
  );
  return rows.map(({ key }) => key);
}

/** Keeps the bills' PaymentIntents and terms as they are until the transaction ends. */
export async function lockBills(transaction: Transaction, keys: string[]): Promise<void> {
  await transaction.query(
    'SELECT FROM billonce.bills WHERE key = ANY ($1) ORDER BY key FOR SHARE',
    [keys],
  );
}

/** What asking for the scope's refunds would do to its bills as they stand. */
export async function tallyEffects(
  database: Queryable,
  scope: RefundScope,
): Promise<RunningTotal<Effect>[]> {
  const { rows } = await database.query<RunningTotal<Effect>>(
    `SELECT kind, bills.currency, count(*) AS count, sum(coalesce($4::bigint, CASE kind
         WHEN 'refunded' THEN refunded_minor WHEN 'disputed' THEN bills.amount_minor
         ELSE bills.amount_minor - refunded_minor END))::bigint AS "amountMinor"
     FROM billonce.bills LEFT JOIN billonce.refunds ON (bill_key, part) = (bills.key, $3),
       LATERAL (SELECT CASE
         WHEN bills.status = 'disputed' THEN 'disputed'
         WHEN bills.status = 'refunded' OR refunds.status IN ('pending', 'succeeded') THEN 'refunded'
         WHEN bills.status = 'paid' AND $4::bigint = 0 THEN 'refunded'
         WHEN bills.status = 'paid' AND refunds.status = 'failed' THEN 'refund_again'
         WHEN bills.status = 'paid' THEN 'refund'
         WHEN billonce.is_in_flight(bills.status) THEN 'refund_if_paid'
         WHEN bills.due_at IS NOT NULL THEN 'stop'
         ELSE 'unpaid'
       END) AS effect (kind)
     WHERE billonce.is_in_refund_scope(bills, $1, $2) GROUP BY 1, 2 ORDER BY 2`,
    [...scopeValues(scope), scope.amountMinor],
  );
  return rows;
}

export interface RefundTotal extends RunningTotal<RefundStatus> {
  /** Not looked at since they were asked for. */
  untried: number;
  /** Their own send, or their bill's charge or cancellation, awaits an answer. */
  unsettled: number;
}

export async function totalRefunds(
  database: Queryable,
  scope: RefundScope,
): Promise<RefundTotal[]> {
  const { rows } = await database.query<RefundTotal>(
    `SELECT refunds.status AS kind, refunds.currency, count(*) AS count,
       sum(refunds.amount_minor)::bigint AS "amountMinor",
       count(*) FILTER (WHERE isfinite(refunds.due_at) AND looks = 0) AS untried,
       count(*) FILTER (WHERE refunds.status = 'unknown'
         OR (refunds.status = 'waiting' AND bills.status <> 'processing')) AS unsettled
     FROM billonce.refunds JOIN billonce.bills ON bills.key = bill_key
     WHERE billonce.is_in_refund_scope(bills, $1, $2) AND refunds.run_id = $1
       AND ($3::integer IS NULL OR part = $3) AND ($4::text IS NULL OR invoice = $4)
     GROUP BY 1, 2 ORDER BY 2`,
    [...scopeValues(scope), scope.invoice],
  );
  return rows;
}

/** Some of the refunds that have not simply succeeded, the most pressing first. */
export async function sampleRefundExceptions(
  database: Queryable,
  scope: RefundScope,
  limit: number,
): Promise<RefundException[]> {
  const { rows } = await database.query<RefundException>(
    `SELECT customer, refunds.status, detail, stripe_refund AS "stripeRefund",
       refunds.amount_minor AS "amountMinor", refunds.currency
     FROM billonce.refunds JOIN billonce.bills ON bills.key = bill_key
     WHERE billonce.is_in_refund_scope(bills, $1, $2) AND refunds.run_id = $1
       AND ($3::integer IS NULL OR part = $3) AND ($4::text IS NULL OR invoice = $4)
       AND refunds.status <> 'succeeded'
     ORDER BY array_position('{held,failed,unknown,stopped,waiting,pending}', refunds.status), customer
     LIMIT $5`,
    [...scopeValues(scope), scope.invoice, limit],
  );
  return rows;
}
