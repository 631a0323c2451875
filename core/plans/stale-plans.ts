import type { Transaction } from '../platform/database.js';

/**
 * A few of the customers whom the plan would start charging, and who have been billed the same
 * amount or invoice elsewhere since its guards looked. `overrides` are the flags that lift each.
 */
export async function billedSincePlanning(
  transaction: Transaction,
  planId: string,
  overrides: { lookAlikes: string; references: string },
): Promise<string[]> {
  // Approvals of different runs go one at a time from here, so that the later one sees the earlier.
  await transaction.query(`SELECT pg_advisory_xact_lock(hashtext('billonce.approval'))`);
  const { rows } = await transaction.query<{ customer: string }>(
    `WITH plan AS (
       -- The margin covers what was being committed while the guards looked.
       SELECT series || ':' || period AS run, created_at - interval '10 minutes' AS since,
         NOT remarks -> 'overrides' ? $2 AS by_amount, NOT remarks -> 'overrides' ? $3 AS by_invoice
       FROM billonce.plans WHERE id = $1
     ), amounts AS MATERIALIZED (
       SELECT key, customer, amount_minor, currency FROM billonce.billed_amounts
       WHERE (SELECT by_amount FROM plan) AND changed_at > (SELECT since FROM plan)
         AND coalesce(paid_at > (SELECT since FROM plan), true)
         AND (series || ':' || period) IS DISTINCT FROM (SELECT run FROM plan)
     ), invoices AS MATERIALIZED (
       SELECT reference FROM billonce.billed_invoices
       WHERE (SELECT by_invoice FROM plan) AND changed_at > (SELECT since FROM plan)
         AND coalesce(paid_at > (SELECT since FROM plan), true)
         AND series || ':' || period <> (SELECT run FROM plan)
     ), planned AS NOT MATERIALIZED (
       SELECT * FROM billonce.plan_bills WHERE plan_id = $1 AND billonce.is_chargeable(status)
     ), suspects AS MATERIALIZED (
       SELECT planned.key FROM planned JOIN amounts USING (customer, amount_minor, currency)
       WHERE amounts.key IS DISTINCT FROM planned.key
       UNION ALL
       SELECT key FROM invoices JOIN (
         SELECT key, jsonb_array_elements_text(details -> 'references') AS reference FROM planned
       ) AS listed USING (reference)
     )
     SELECT DISTINCT customer FROM suspects JOIN billonce.plan_effects USING (key)
     WHERE plan_id = $1 AND effect IN ('new', 'reopened', 'corrected') ORDER BY customer LIMIT 5`,
    [planId, overrides.lookAlikes, overrides.references],
  );
  return rows.map(({ customer }) => customer);
}
