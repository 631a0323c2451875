import type { Transaction } from '../platform/database.js';

/** Deletes all that is kept under a plan, or up to `limit` rows from each of its large tables. */
export async function deletePlanRows(
  transaction: Transaction,
  planId: string,
  limit?: number,
): Promise<void> {
  // A plan has no more terms than bills, so they are gone first.
  await transaction.query(
    `WITH summary AS (DELETE FROM billonce.plan_summaries WHERE plan_id = $1),
       checks AS (DELETE FROM billonce.method_checks WHERE plan_id = $1),
       invoices AS (DELETE FROM billonce.plan_references WHERE plan_id = $1),
       terms AS (DELETE FROM billonce.plan_terms WHERE ctid = ANY (ARRAY(
         SELECT ctid FROM billonce.plan_terms WHERE plan_id = $1 LIMIT $2))),
       bills AS (DELETE FROM billonce.plan_bills WHERE ctid = ANY (ARRAY(
         SELECT ctid FROM billonce.plan_bills WHERE plan_id = $1 LIMIT $2)))
     DELETE FROM billonce.plan_customers WHERE ctid = ANY (ARRAY(
       SELECT ctid FROM billonce.plan_customers WHERE plan_id = $1 LIMIT $2))`,
    [planId, limit],
  );
}
