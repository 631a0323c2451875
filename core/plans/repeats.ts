import type { Queryable } from '../platform/database.js';
import { type Draft, rowsOf } from './drafts.js';

/** Rows that can be neither separate bills nor one. */
export interface Repeat {
  kind:
    | 'no_reference'
    | 'payment_methods'
    | 'mandates'
    | 'receipt_emails'
    | 'too_many_rows'
    | 'several_customers'
    | 'several_amounts'
    | 'same_invoice';
  /** The customer or the reference that the rows share. */
  subject: string;
  /** The first few of `rows`. */
  lines: number[];
  rows: number;
}

export interface RepeatRules {
  amountBelongsToInvoice: boolean;
  customersMayShareReferences: boolean;
  maxRowsPerCustomer: number;
}

const LINES_SHOWN = 10;

/** The first `limit` repeats by line, and how many there are in all. */
export async function findRepeats(
  database: Queryable,
  draft: Draft,
  rules: RepeatRules,
  limit: number,
): Promise<{ repeats: Repeat[]; count: number }> {
  const differ = (value: string): string => `min(${value}) <> max(${value})`;
  const lines = `(array_agg(line ORDER BY line))[:${LINES_SHOWN}] AS lines, count(*) AS rows`;
  const { rows } = await database.query<Repeat & { count: number }>(
    `WITH rows AS NOT MATERIALIZED ${rowsOf(draft)},
     of_customers AS (
       SELECT min(label) AS subject, ${lines}, CASE
           WHEN count(*) > 1 AND count(reference) < count(*) THEN 'no_reference'
           WHEN ${differ(`details ->> 'paymentMethod'`)} THEN 'payment_methods'
           WHEN ${differ(`details ->> 'mandate'`)} THEN 'mandates'
           WHEN ${differ(`lower(details ->> 'receiptEmail')`)} THEN 'receipt_emails'
           WHEN count(*) > $4 THEN 'too_many_rows'
         END AS kind
       FROM rows WHERE alias IN (SELECT alias FROM rows GROUP BY 1 HAVING count(*) > 1)
       GROUP BY alias, currency
     ), of_invoices AS (
       SELECT min(reference) AS subject, ${lines}, CASE
           WHEN ${differ('alias')} THEN 'several_customers'
           WHEN count(*) > 1 AND NOT $2 THEN 'same_invoice'
           WHEN ${differ('amount_minor')} OR ${differ('currency')} THEN 'several_amounts'
         END AS kind
       FROM rows WHERE hash IN (
         SELECT hash FROM rows WHERE reference IS NOT NULL GROUP BY 1 HAVING count(*) > 1)
       GROUP BY hash, CASE WHEN $3 THEN alias END
     )
     SELECT *, count(*) OVER () FROM (TABLE of_customers UNION ALL TABLE of_invoices) AS repeats
     WHERE kind IS NOT NULL ORDER BY lines LIMIT $5`,
    [
      draft.planId,
      rules.amountBelongsToInvoice,
      rules.customersMayShareReferences,
      rules.maxRowsPerCustomer,
      limit,
    ],
  );
  return { repeats: rows, count: rows[0]?.count ?? 0 };
}
