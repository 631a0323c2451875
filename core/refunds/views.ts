import type { Money } from '../domain/money.js';
import type { RefundStatus } from '../domain/refund.js';
import type { Status } from '../domain/statuses.js';
import type { Queryable } from '../platform/database.js';
import { type RefundScope, scopeValues } from './requests.js';

/** What an operator is shown before and after asking for refunds. */

export type Effect =
  'refund' | 'refund_again' | 'refund_if_paid' | 'stop' | 'refunded' | 'disputed' | 'unpaid';

export interface RunningTotal<Kind> extends Money {
  kind: Kind;
  count: number;
}

export interface ChosenBill extends Money {
  key: string;
  customer: string;
  status: Status;
  refundKey: string;
  /** Of this same refund, if it is under way or has been made. */
  askedMinor: number | null;
  /** The outside refunds that this same refund has already been told apart from. */
  inAdditionTo: string[];
  /** Of the bill's other partial refunds that have yet to be made. */
  promisedMinor: number;
}

export interface RefundException extends Money {
  customer: string;
  status: RefundStatus;
  detail: string | null;
  stripeRefund: string | null;
}

/** A scope whose part is null takes in every part. */
export type ReportScope = Omit<RefundScope, 'part'> & { part: number | null };

export async function chosenBills(database: Queryable, scope: RefundScope): Promise<ChosenBill[]> {
  const { rows } = await database.query<ChosenBill>(
    `SELECT bills.key, customer, bills.status, bills.amount_minor AS "amountMinor", bills.currency,
       billonce.refund_key(bills.key, $3) AS "refundKey",
       CASE WHEN refunds.due_at IS NOT NULL OR refunds.status = 'succeeded'
         THEN refunds.amount_minor END AS "askedMinor",
       coalesce(in_addition_to, '{}') AS "inAdditionTo",
       (SELECT coalesce(sum(amount_minor), 0)::bigint FROM billonce.refunds
        WHERE bill_key = bills.key AND part NOT IN (0, $3) AND status = 'waiting') AS "promisedMinor"
     FROM billonce.bills LEFT JOIN billonce.refunds ON (bill_key, part) = (bills.key, $3)
     WHERE billonce.is_in_refund_scope(bills, $1, $2)`,
    scopeValues(scope),
  );
  return rows;
}

/** What asking for the scope's refunds would do to its bills as they stand. */
export async function tallyEffects(
  database: Queryable,
  scope: RefundScope,
  amountMinor: number | undefined,
): Promise<RunningTotal<Effect>[]> {
  const { rows } = await database.query<RunningTotal<Effect>>(
    `SELECT kind, bills.currency, count(*) AS count, sum(coalesce($4, CASE kind
         WHEN 'refunded' THEN refunded_minor WHEN 'disputed' THEN bills.amount_minor
         ELSE bills.amount_minor - refunded_minor END))::bigint AS "amountMinor"
     FROM billonce.bills LEFT JOIN billonce.refunds ON (bill_key, part) = (bills.key, $3),
       LATERAL (SELECT CASE
         WHEN bills.status = 'disputed' THEN 'disputed'
         WHEN bills.status = 'refunded' OR refunds.status IN ('pending', 'succeeded') THEN 'refunded'
         WHEN bills.status = 'paid' AND refunds.status = 'failed' THEN 'refund_again'
         WHEN bills.status = 'paid' THEN 'refund'
         WHEN billonce.is_in_flight(bills.status) THEN 'refund_if_paid'
         WHEN bills.due_at IS NOT NULL THEN 'stop'
         ELSE 'unpaid'
       END) AS effect (kind)
     WHERE billonce.is_in_refund_scope(bills, $1, $2) GROUP BY 1, 2 ORDER BY 2`,
    [...scopeValues(scope), amountMinor],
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
  { run, customers, part }: ReportScope,
): Promise<RefundTotal[]> {
  const { rows } = await database.query<RefundTotal>(
    `SELECT refunds.status AS kind, refunds.currency, count(*) AS count,
       sum(refunds.amount_minor)::bigint AS "amountMinor",
       count(*) FILTER (WHERE isfinite(refunds.due_at) AND looks = 0) AS untried,
       count(*) FILTER (WHERE refunds.status = 'unknown'
         OR (refunds.status = 'waiting' AND bills.status <> 'processing')) AS unsettled
     FROM billonce.refunds JOIN billonce.bills ON bills.key = bill_key
     WHERE billonce.is_in_refund_scope(bills, $1, $2) AND refunds.run_id = $1
       AND ($3::integer IS NULL OR part = $3) GROUP BY 1, 2 ORDER BY 2`,
    [run.id, customers, part],
  );
  return rows;
}

/** Some of the refunds that have not simply succeeded, the most pressing first. */
export async function sampleRefundExceptions(
  database: Queryable,
  { run, customers, part }: ReportScope,
  limit: number,
): Promise<RefundException[]> {
  const { rows } = await database.query<RefundException>(
    `SELECT customer, refunds.status, detail, stripe_refund AS "stripeRefund",
       refunds.amount_minor AS "amountMinor", refunds.currency
     FROM billonce.refunds JOIN billonce.bills ON bills.key = bill_key
     WHERE billonce.is_in_refund_scope(bills, $1, $2) AND refunds.run_id = $1
       AND ($3::integer IS NULL OR part = $3) AND refunds.status <> 'succeeded'
     ORDER BY array_position('{held,failed,unknown,stopped,waiting,pending}', refunds.status), customer
     LIMIT $4`,
    [run.id, customers, part, limit],
  );
  return rows;
}
