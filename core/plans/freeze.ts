import { maximumChargeMinor, minimumChargeMinor } from '../domain/currencies.js';
import { formatMoney } from '../domain/money.js';
import type { Transaction } from '../platform/database.js';
import { type Draft, rowsOf } from './drafts.js';

export interface PlanRemarks {
  /** How many rows are not to be charged, by why. */
  ignored: Record<string, number>;
  notes: string[];
  /** The flags of the guards that were lifted. */
  overrides: string[];
}

export interface PlanHeading {
  source: string;
  digest: string;
  createdBy: string;
  remarks: PlanRemarks;
}

const MAX_DESCRIPTION_LENGTH = 1000;

/** One sum for each customer and currency. Most customers have one row, which skips the merging. */
const SUMS = `
  shared AS (SELECT alias FROM rows GROUP BY 1 HAVING count(*) > 1),
  grouped AS (
    SELECT alias, currency, min(label) AS label, array_agg(line ORDER BY line) AS lines,
      sum(amount_minor)::bigint AS amount_minor,
      array_agg(DISTINCT reference) FILTER (WHERE reference IS NOT NULL) AS invoices,
      array_agg(DISTINCT (details ->> 'description') COLLATE "C")
        FILTER (WHERE details ? 'description') AS descriptions,
      min(details ->> 'statementSuffix') AS suffix, min(details ->> 'receiptEmail') AS email,
      min(details ->> 'paymentMethod') AS method, min(details ->> 'mandate') AS mandate,
      jsonb_agg(details -> 'metadata') FILTER (WHERE details ? 'metadata') AS metadata
    FROM rows WHERE alias IN (TABLE shared) GROUP BY 1, 2
  ), described AS (
    SELECT *, CASE
        WHEN coalesce(cardinality(invoices), 0) < 2 THEN array_to_string(descriptions, '; ')
        WHEN cardinality(descriptions) = 1
          THEN left(descriptions[1], 200) || ', invoices ' || array_to_string(invoices, ', ')
        ELSE 'Invoices ' || array_to_string(invoices, ', ')
      END AS description
    FROM grouped
  ), sums AS (
    SELECT alias, label, ARRAY[line] AS lines, amount_minor, currency, details,
      false AS two_currencies, false AS is_spare
    FROM rows WHERE NOT EXISTS (SELECT FROM shared WHERE shared.alias = rows.alias)
    UNION ALL
    SELECT alias, label, lines, amount_minor, currency,
      jsonb_strip_nulls(jsonb_build_object(
        'references', invoices,
        'description', CASE WHEN length(description) <= ${MAX_DESCRIPTION_LENGTH} THEN description
          ELSE regexp_replace(left(description, ${MAX_DESCRIPTION_LENGTH - 10}), '[,;] [^,;]*$', '')
            || ' and more' END,
        'statementSuffix', suffix, 'receiptEmail', email, 'paymentMethod', method,
        'mandate', mandate, 'metadata', billonce.merge_metadata(metadata))),
      count(*) FILTER (WHERE amount_minor > 0) OVER (PARTITION BY alias) > 1,
      row_number() OVER (PARTITION BY alias ORDER BY amount_minor DESC, currency) > 1
    FROM described
  )`;

const CUSTOMERS_BY_ID = `
  SELECT alias, customer, key, payment_method, no_method_reason, absence
  FROM billonce.draft_customers WHERE plan_id = $1`;

const CUSTOMERS_BY_ALIAS = `
  SELECT alias, CASE WHEN count(*) = 1 THEN min(customer) END AS customer, min(key) AS key,
    min(payment_method) AS payment_method, min(no_method_reason::text)::jsonb AS no_method_reason,
    CASE WHEN count(*) > 1 THEN 'several_matches' END AS absence
  FROM billonce.draft_customers WHERE plan_id = $1 GROUP BY alias`;

/** Turns the draft into a plan. Others see it, whole, when the transaction commits. */
export async function freezePlan(
  transaction: Transaction,
  draft: Draft,
  heading: PlanHeading,
  currencies: string[],
): Promise<void> {
  const { planId, series, period, matchedBy } = draft;
  const isById = matchedBy === 'id';
  await transaction.query(
    `INSERT INTO billonce.plans (id, series, period, source, digest, created_by, matched_by, remarks)
     VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
    [
      planId,
      series,
      period,
      heading.source,
      heading.digest,
      heading.createdBy,
      matchedBy,
      heading.remarks,
    ],
  );
  await transaction.query(
    `INSERT INTO billonce.method_checks (plan_id, looked_up_at)
     SELECT plan_id, started_at FROM billonce.drafts WHERE plan_id = $1`,
    [planId],
  );
  await transaction.query(
    `WITH rows AS NOT MATERIALIZED ${rowsOf(draft)}, ${SUMS},
     matched AS (
       SELECT sums.*, coalesce(customers.customer, label) AS customer, customers.payment_method,
         no_method_reason,
         coalesce(customers.key, bills.key) AS bill_key, bills.due_at IS NOT NULL AS has_open_bill,
         CASE
           -- Deleting a customer does not undo the bill that the period already has for them.
           WHEN bills.key IS NOT NULL THEN NULL
           WHEN customers.alias IS NULL THEN 'no_match'
           ELSE absence
         END AS absence
       FROM sums
       LEFT JOIN (${isById ? CUSTOMERS_BY_ID : CUSTOMERS_BY_ALIAS}) AS customers USING (alias)
       LEFT JOIN billonce.bills ON bills.customer = ${isById ? 'alias' : 'customers.customer'}
         AND NOT set_aside
         AND run_id = (SELECT id FROM billonce.runs WHERE series = $2 AND period = $3)
     ), judged AS (
       SELECT matched.*, CASE
           WHEN amount_minor = 0 THEN NULL
           WHEN absence IS NOT NULL THEN absence
           WHEN two_currencies THEN 'two_currencies'
           WHEN amount_minor < ($4::jsonb -> currency -> 'minimum')::bigint THEN 'below_minimum'
           WHEN amount_minor > ($4::jsonb -> currency -> 'maximum')::bigint THEN 'above_maximum'
         END AS obstacle,
         payment_method IS NULL AND NOT details ? 'paymentMethod' AND amount_minor > 0 AS lacks_method
       FROM matched
       -- Judged once, rather than again for each column that depends on it.
       OFFSET 0
     )
     INSERT INTO billonce.plan_bills (plan_id, key, customer, label, alias, set_aside, lines,
       amount_minor, currency, details, payment_method, status, cause, reason)
     SELECT $1,
       CASE WHEN set_aside THEN billonce.set_aside_key($2, $3, customer, currency) ELSE bill_key END,
       customer, label, ${isById ? 'NULL' : 'alias'}, set_aside, lines, amount_minor, currency, details,
       CASE WHEN NOT set_aside THEN payment_method END,
       CASE WHEN amount_minor = 0 THEN 'skipped' WHEN set_aside THEN 'held'
         WHEN lacks_method THEN 'needs_customer' ELSE 'pending' END,
       coalesce(obstacle, CASE WHEN lacks_method THEN 'no_method' END),
       CASE
         WHEN amount_minor = 0 THEN to_jsonb('nothing is owed'::text)
         WHEN set_aside THEN to_jsonb(($4::jsonb -> currency -> 'reasons' ->> obstacle) || CASE WHEN has_open_bill
           THEN '. The bill that was approved earlier stands until you skip it' ELSE '' END)
         WHEN lacks_method THEN coalesce(no_method_reason, $5)
       END
     FROM judged,
       LATERAL (SELECT obstacle IS NOT NULL OR absence IS NOT NULL OR is_spare) AS apart (set_aside)
     -- The index is then filled page by page.
     ORDER BY 2`,
    [
      planId,
      series,
      period,
      Object.fromEntries(currencies.map((currency) => [currency, limitsOf(currency, matchedBy)])),
      { code: 'no_method' },
    ],
  );
  await transaction.query(
    'ANALYZE billonce.plan_bills (plan_id, key, customer, alias, set_aside, amount_minor, status)',
  );
}

function limitsOf(currency: string, matchedBy: string): object {
  const minimum = minimumChargeMinor(currency);
  const maximum = maximumChargeMinor(currency);
  const money = (amountMinor: number): string => formatMoney({ amountMinor, currency });
  const trait = matchedBy.replace(/^metadata:(.*)/s, 'value of the metadata key "$1"');
  const reasons = {
    no_match: `no Stripe customer has this ${trait}: mend the row or the customer (or see --match), and plan again`,
    several_matches: `several Stripe customers have this ${trait}: tell them apart in Stripe, or give ids, and plan again`,
    deleted: 'the customer is deleted in Stripe: name another one, and plan again',
    two_currencies: 'the customer owes in two currencies: bill one of them under another --series',
    below_minimum: `below Stripe's minimum of ${money(minimum)}: add it to a later bill`,
    above_maximum: `above Stripe's maximum of ${money(maximum)}: bill some of the invoices under another --series`,
  };
  return { minimum, maximum, reasons };
}
