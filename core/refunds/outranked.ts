import type { Money } from '../domain/money.js';
import { WHOLE } from '../domain/refund.js';
import type { Queryable, Transaction } from '../platform/database.js';

/**
 * Undoing a period leaves a refund waiting on each payment that has not yet succeeded. A plan `$1`
 * that asks for that same payment again outranks it. A customer who was named stays skipped.
 */
const IS_OUTRANKED = `refunds.status = 'waiting' AND refunds.due_at IS NOT NULL AND part = ${WHOLE}
  AND bills.key = bill_key AND bills.due_at IS NOT NULL
  AND bills.closing ->> 'status' IS DISTINCT FROM 'skipped'
  AND planned.plan_id = $1 AND planned.key = bill_key AND NOT planned.set_aside
  AND billonce.is_chargeable(planned.status)
  AND (planned.amount_minor, planned.currency) = (bills.amount_minor, bills.currency)`;

/** The refunds that approving the plan would drop, by currency. */
export async function outrankedRefunds(
  database: Queryable,
  planId: string,
): Promise<(Money & { count: number })[]> {
  const { rows } = await database.query<Money & { count: number }>(
    `SELECT bills.currency, count(*) AS count, sum(bills.amount_minor)::bigint AS "amountMinor"
     FROM billonce.refunds, billonce.bills, billonce.plan_bills AS planned
     WHERE ${IS_OUTRANKED} GROUP BY 1 ORDER BY 1`,
    [planId],
  );
  return rows;
}

/** Call it in the transaction that approves the plan. */
export async function dropOutrankedRefunds(
  transaction: Transaction,
  planId: string,
): Promise<void> {
  await transaction.query(
    `UPDATE billonce.refunds SET version = refunds.version + 1, status = 'dropped', due_at = NULL,
       detail = 'the bill was approved again, in plan ' || $1
     FROM billonce.bills, billonce.plan_bills AS planned WHERE ${IS_OUTRANKED}`,
    [planId],
  );
}
