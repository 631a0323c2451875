import { selectBlock } from '../collection/blocked-methods.js';
import type { Reason } from '../domain/reasons.js';
import type { Queryable } from '../platform/database.js';
import { type Draft, rowsOf } from './drafts.js';

export interface DraftMethod {
  customer: string;
  paymentMethod?: string;
  fingerprint?: string;
  cardExpiry?: string;
  noMethodReason?: Reason;
}

/** Those who have no default, owe something that is still to be charged, and name no method. */
export async function customersWithoutDefault(
  database: Queryable,
  draft: Draft,
): Promise<string[]> {
  const { rows } = await database.query<{ customer: string }>(
    `SELECT customer FROM billonce.draft_customers AS found
     JOIN ${rowsOf(draft)} AS rows USING (plan_id, alias)
     WHERE payment_method IS NULL AND absence IS NULL AND amount_minor > 0 AND NOT EXISTS (
       SELECT FROM billonce.bills, jsonb_to_recordset(details -> 'invoices')
         AS billed (hash text, "amountMinor" bigint)
       WHERE run_id = (SELECT id FROM billonce.runs WHERE (series, period) = ($2, $3))
         AND NOT set_aside AND (billonce.was_paid(status) OR status = 'processing')
         AND (customer, billed.hash, "amountMinor") = (found.customer, rows.hash, rows.amount_minor)
       OFFSET 0)
     GROUP BY customer HAVING NOT bool_or(details ? 'paymentMethod')
     ORDER BY min(line)`,
    [draft.planId, draft.series, draft.period],
  );
  return rows.map(({ customer }) => customer);
}

export async function setDraftMethods(
  database: Queryable,
  { planId }: Draft,
  methods: DraftMethod[],
): Promise<void> {
  await database.query(
    `UPDATE billonce.draft_customers AS found
     SET (payment_method, fingerprint, card_expiry, no_method_reason) =
       ("paymentMethod", given.fingerprint, "cardExpiry", "noMethodReason")
     FROM json_to_recordset($2) AS given
       (customer text, "paymentMethod" text, fingerprint text, "cardExpiry" text, "noMethodReason" jsonb)
     WHERE plan_id = $1 AND found.customer = given.customer`,
    [planId, JSON.stringify(methods)],
  );
}

/** Gives the customers whose method it dropped. */
export async function dropBlockedMethods(
  database: Queryable,
  { planId }: Draft,
): Promise<Set<string>> {
  const block = selectBlock('found.customer', 'found.payment_method', 'found.fingerprint');
  const { rows } = await database.query<{ customer: string }>(
    `UPDATE billonce.draft_customers AS found
     SET payment_method = NULL,
       no_method_reason = jsonb_build_object('code', 'needs_new_method', 'declineCode', (${block}))
     WHERE plan_id = $1 AND (${block}) IS NOT NULL
       -- These two are hashed once, and spare most customers the search above.
       AND (customer IN (SELECT customer FROM billonce.blocked_methods)
         OR fingerprint IN (SELECT fingerprint FROM billonce.blocked_methods))
     RETURNING customer`,
    [planId],
  );
  return new Set(rows.map(({ customer }) => customer));
}
