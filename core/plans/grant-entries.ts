import type { Money } from '../domain/money.js';
import { type Transaction, pagesOf } from '../platform/database.js';

/** What the vault's grant should hold for one key, going by the ledger. */
export interface GrantEntry extends Money {
  key: string;
  customer: string;
  /** False if the grant should not hold it at all. */
  chargeable: boolean;
}

/** The bills that an approval touches: those that a plan lists, or a run's held ones. */
export type GrantScope = { planId: string } | { heldInRun: number };

/** In pages. A paid bill is left out, since its entry no longer changes. */
export function grantEntries(
  transaction: Transaction,
  scope: GrantScope,
  pageSize: number,
): AsyncGenerator<GrantEntry[]> {
  return pagesOf<GrantEntry>(
    transaction,
    `SELECT key, touched.customer,
       coalesce((closing #>> '{terms,amountMinor}')::bigint, amount_minor) AS "amountMinor",
       coalesce(closing #>> '{terms,currency}', currency) AS currency,
       CASE WHEN status IS NULL OR coalesce(closing ->> 'status', status) IN ('held', 'skipped')
           THEN false
         WHEN NOT billonce.may_reopen(status) THEN true
         WHEN bills.plan_id = $1 AND is_written THEN false
         -- A bill that ended unpaid keeps its entry, if it had one.
         ELSE (SELECT from_status FROM billonce.bill_history
           WHERE (bill_key, version) = (key, bills.version)) IS DISTINCT FROM 'held'
       END AS chargeable
     FROM (
       SELECT key, customer, action IS NOT NULL AS is_written FROM billonce.plan_bills
       WHERE plan_id = $1 AND NOT set_aside
       UNION ALL
       SELECT key, customer, false FROM billonce.bills
       WHERE run_id = $2 AND status = 'held' AND NOT set_aside
     ) AS touched LEFT JOIN LATERAL (
       SELECT * FROM billonce.bills WHERE key = touched.key OFFSET 0) AS bills USING (key)
     WHERE status IS NULL OR NOT billonce.was_paid(status) AND run_id = coalesce($2, (
       SELECT runs.id FROM billonce.runs JOIN billonce.plans USING (series, period) WHERE plans.id = $1))`,
    'planId' in scope ? [scope.planId, null] : [null, scope.heldInRun],
    pageSize,
  );
}
