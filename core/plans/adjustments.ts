import { MAX_BILLS_PER_PAGE } from '../../vault/protocol.js';
import type { Connections } from '../connections.js';
import { FIRST_ADJUSTMENT } from '../domain/refund.js';
import type { RunName } from '../domain/run.js';
import { RUN_COLUMNS, type Run } from '../ledger/runs.js';
import { type Transaction, pagesOf } from '../platform/database.js';
import { approveRefunds } from '../refunds/refund.js';
import type { RefundApproval } from '../refunds/requests.js';

/**
 * Approves the refunds of a plan that has just been approved, and gives the runs that they are of.
 * If this fails, approving the plan again finds the same refunds.
 */
export async function approveAdjustments(
  connections: Connections,
  planId: string,
  { actor }: { actor: string },
): Promise<RunName[]> {
  const { rows: runs } = await connections.database.query<Run>(
    `SELECT ${RUN_COLUMNS} FROM billonce.runs WHERE id IN (
       SELECT run_id FROM billonce.plan_bills JOIN billonce.bills ON bills.key = refund ->> 'billKey' COLLATE "C"
       WHERE plan_bills.plan_id = $1 AND action = 'refund')`,
    [planId],
  );
  for (const run of runs) {
    await approveRefunds(connections, run, {
      request: (transaction) => requestAdjustments(transaction, run, planId, actor),
      approvals: (transaction) => waitingRefunds(transaction, run),
    });
  }
  return runs.map(({ series, period }) => ({ series, period }));
}

async function requestAdjustments(
  transaction: Transaction,
  run: Run,
  planId: string,
  actor: string,
): Promise<string> {
  const { rows } = await transaction.query<{ at: string }>(
    `WITH requested AS (
       INSERT INTO billonce.refunds (key, run_id, bill_key, part, payment_intent, amount_minor, currency,
         invoice, requested_by, reason, due_at)
       SELECT billonce.refund_key(bills.key, part), run_id, bills.key, part, payment_intent,
         planned.amount_minor, planned.currency, invoice, $3, 'adjusted by plan ' || $2, now()
       FROM billonce.plan_bills AS planned,
         jsonb_to_record(refund) AS adjustment ("billKey" text COLLATE "C", part integer, invoice text)
       JOIN billonce.bills ON bills.key = "billKey"
       WHERE planned.plan_id = $2 AND action = 'refund' AND run_id = $1 AND bills.status = 'paid'
       ON CONFLICT (key) DO UPDATE SET
         (amount_minor, requested_by, reason) = (excluded.amount_minor, excluded.requested_by, excluded.reason),
         version = refunds.version + 1, requested_at = now(), approved = true, status = 'waiting',
         detail = NULL, stripe_refund = NULL, due_at = now(), looks = 0
       WHERE refunds.status IN ('failed', 'dropped', 'stopped')
     ) SELECT now()::text AS at`,
    [run.id, planId, actor],
  );
  return (rows[0] as { at: string }).at;
}

function waitingRefunds(transaction: Transaction, run: Run): AsyncGenerator<RefundApproval[]> {
  return pagesOf<RefundApproval>(
    transaction,
    `SELECT refunds.key, customer, refunds.currency, refunds.payment_intent, refunds.amount_minor AS amount
     FROM billonce.refunds JOIN billonce.bills ON bills.key = bill_key
     WHERE refunds.run_id = $1 AND part >= $2 AND approved AND refunds.status IN ('waiting', 'unknown')`,
    [run.id, FIRST_ADJUSTMENT],
    MAX_BILLS_PER_PAGE,
  );
}
