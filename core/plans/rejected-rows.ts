import type { Run } from '../ledger/runs.js';
import type { Queryable } from '../platform/database.js';

/**
 * Keeps in sight each correction whose bill was paid, on the old terms, before it took effect. Its
 * amount is what is still owed, if anything.
 */
export async function rejectLateCorrections(database: Queryable, run: Run): Promise<void> {
  await database.query(
    `WITH late AS (
       SELECT key, version, customer, terms ->> 'planId' AS plan_id, terms ->> 'currency' AS currency,
         terms -> 'details' AS details, owed_minor - amount_minor AS more_minor,
         (owed_minor, terms ->> 'currency') <> (amount_minor, currency) AS differs
       FROM billonce.bills, LATERAL (SELECT closing -> 'terms') AS correction (terms),
         LATERAL (SELECT (terms ->> 'amountMinor')::bigint) AS corrected (owed_minor)
       WHERE run_id = $1 AND closing IS NOT NULL AND due_at IS NULL
     ), cleared AS (
       UPDATE billonce.bills SET version = version + 1, closing = NULL
       WHERE key = ANY (ARRAY(SELECT key FROM late))
     )
     INSERT INTO billonce.bills (key, run_id, customer, set_aside, plan_id, amount_minor, currency,
       details, status, reason, due_at)
     SELECT left(encode(sha256(convert_to(key || ':late:' || version, 'UTF8')), 'hex'), 32), $1,
       customer, true, plan_id, greatest(more_minor, 0), currency, details, 'held',
       jsonb_build_object('code', 'corrected_too_late'), 'infinity'
     FROM late WHERE differs AND NOT EXISTS (
       -- The plan knew of a debit in flight, and has rejected the row already.
       SELECT FROM billonce.bills WHERE set_aside
         AND (customer, run_id, plan_id) = (late.customer, $1, late.plan_id))
     ON CONFLICT DO NOTHING`,
    [run.id],
  );
}
