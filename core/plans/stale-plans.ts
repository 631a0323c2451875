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
  // Approvals of different runs take turns from here, so that the later one sees the earlier.
  await transaction.query(`SELECT pg_advisory_xact_lock(hashtext('billonce.approval'))`);
  const { rows } = await transaction.query<{ customer: string }>(
    `WITH plan AS (
       -- The margin covers what was being committed while the guards looked.
       SELECT series, period, created_at - interval '10 minutes' AS since,
         NOT remarks -> 'overrides' ? $2 AS by_amount, NOT remarks -> 'overrides' ? $3 AS by_invoice
       FROM billonce.plans WHERE id = $1
     ), elsewhere AS MATERIALIZED (
       SELECT customer, amount_minor, currency, details -> 'references' AS invoices
       FROM plan, billonce.runs JOIN billonce.bills ON run_id = runs.id
       WHERE (runs.series, runs.period) <> (plan.series, plan.period) AND changed_at > since
         AND status NOT IN ('held', 'failed', 'cancelled', 'skipped', 'refunded')
         AND coalesce(paid_at > since, true)
       UNION ALL
       SELECT customer, amount_minor, currency, NULL FROM plan, billonce.strays
       WHERE bill_key IS NULL AND created_at > since AND refunded_minor < amount_minor
     ), suspects AS MATERIALIZED (
       SELECT key FROM plan, elsewhere JOIN billonce.plan_bills AS planned USING (customer)
       WHERE plan_id = $1 AND status IN ('pending', 'needs_customer') AND (
         by_amount AND (planned.amount_minor, planned.currency)
           = (elsewhere.amount_minor, elsewhere.currency)
         OR by_invoice AND invoices ?| ARRAY(SELECT jsonb_array_elements_text(details -> 'references')))
     )
     SELECT DISTINCT customer FROM suspects JOIN billonce.plan_effects USING (key)
     WHERE plan_id = $1 AND effect IN ('new', 'reopened', 'corrected') ORDER BY customer LIMIT 5`,
    [planId, overrides.lookAlikes, overrides.references],
  );
  return rows.map(({ customer }) => customer);
}
