import { FEW_ROWS, readByIndex } from '../ledger/bulk.js';
import type { Transaction } from '../platform/database.js';
import type { Description } from '../sources/description.js';
import type { PlanRules } from './difference/customer.js';
import { type Draft, allRowsOf } from './drafts.js';

export interface PlanRemarks {
  /** How many rows are not to be charged, by why. */
  ignored: Record<string, number>;
  notes: string[];
  /** The flags of the guards that were lifted. */
  overrides: string[];
  /** What the reader was told of the money, by an option, a layout or an answer. */
  told?: Pick<Description, 'currency' | 'unit'>;
}

export interface Maker {
  createdBy: string;
  /** The users who are behind it. None, if no token was shown. */
  makers?: string[];
}

export interface PlanHeading extends Maker {
  source: string;
  digest: string;
  remarks: PlanRemarks;
  rules: PlanRules;
}

/** Stores the draft's rows by customer. Others see the plan, whole, when the transaction commits. */
export async function freezePlan(
  transaction: Transaction,
  draft: Draft,
  { source, digest, createdBy, makers = [], remarks, rules }: PlanHeading,
): Promise<void> {
  const { planId, series, period, matchedBy } = draft;
  await transaction.query(
    `INSERT INTO billonce.plans
       (id, series, period, source, digest, created_by, matched_by, remarks, rules, makers)
     VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, ARRAY(
       SELECT unnest($10::text[])
       -- Having someone else plan your rows again does not let you approve them.
       UNION SELECT unnest(makers) FROM (
         SELECT id, makers FROM billonce.plans WHERE (series, period, digest) = ($2, $3, $5)
         ORDER BY created_at DESC LIMIT 1) AS earlier
       WHERE NOT EXISTS (SELECT FROM billonce.run_events WHERE plan_id = earlier.id) ORDER BY 1))`,
    [planId, series, period, source, digest, createdBy, matchedBy, remarks, rules, makers],
  );
  await transaction.query(
    `INSERT INTO billonce.method_checks (plan_id, looked_up_at)
     SELECT plan_id, started_at FROM billonce.drafts WHERE plan_id = $1`,
    [planId],
  );
  const { rowCount } = await transaction.query(
    `WITH listed AS (
       SELECT alias, min(label) AS label,
         jsonb_agg(details || jsonb_build_object('line', line, 'hash', hash,
           'amountMinor', amount_minor, 'currency', currency) ORDER BY line) AS rows
       FROM ${allRowsOf(draft)} AS rows GROUP BY alias
     ), found AS (
       SELECT alias, CASE WHEN min(customer) = max(customer) THEN min(customer) END AS customer,
         CASE WHEN min(customer) <> max(customer) THEN 'several_matches' ELSE min(absence) END AS absence,
         min(payment_method) AS payment_method, min(card_expiry) AS card_expiry,
         min(no_method_reason::text)::jsonb AS no_method_reason
       FROM billonce.draft_customers WHERE plan_id = $1 GROUP BY alias
     ), debts AS (
       SELECT customer, jsonb_agg(debt) AS debts FROM billonce.draft_debts WHERE plan_id = $1 GROUP BY 1
     )
     INSERT INTO billonce.plan_customers (plan_id, customer, label, alias, absence, payment_method,
       card_expiry, no_method_reason, rows, stripe_debts)
     SELECT $1, coalesce(customer, label), label, CASE WHEN $2 <> 'id' THEN alias END,
       CASE WHEN found.alias IS NULL THEN 'no_match' ELSE absence END,
       payment_method, card_expiry, no_method_reason, rows, debts
     FROM listed LEFT JOIN found USING (alias) LEFT JOIN debts USING (customer)
     -- In this order the indexes by customer are filled, and later read, from end to end.
     ORDER BY 2`,
    [planId, matchedBy],
  );
  if ((rowCount ?? 0) > FEW_ROWS)
    await transaction.query('ANALYZE billonce.plan_customers (plan_id, customer)');
  await readByIndex(transaction);
  await transaction.query(
    `INSERT INTO billonce.plan_references
     SELECT $1, left(hash, 1), array_agg(hash), array_agg((rows -> 0 -> 'line')::integer)
     FROM billonce.plan_customers, jsonb_to_recordset(rows) AS each (hash text COLLATE "C", reference text)
     WHERE plan_id = $1 AND reference IS NOT NULL GROUP BY 2`,
    [planId],
  );
}
