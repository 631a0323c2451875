import type { Money } from '../domain/money.js';
import type { Queryable } from '../platform/database.js';
import type { ListedRow } from './difference/customer.js';
import { type Draft, rowsOf } from './drafts.js';

export interface DraftRow extends Money {
  line: number;
  label: string;
  folded: string;
  hash: string;
  details: Omit<ListedRow, 'line' | 'hash' | keyof Money>;
}

export interface CurrencyTotal extends Money {
  bills: number;
}

export interface DraftTotals {
  rows: number;
  customers: number;
  currencies: CurrencyTotal[];
}

/** `rowsJson` is an array of `DraftRow`, which the caller has already encoded for its digest. */
export async function addDraftRows(
  database: Queryable,
  planId: string,
  rowsJson: string,
): Promise<void> {
  await database.query(
    `INSERT INTO billonce.draft_rows
       (plan_id, line, label, folded, hash, amount_minor, currency, reference, is_settled, details)
     SELECT $1, line, label, folded, hash, "amountMinor", currency, details ->> 'reference',
       details ? 'settled', details
     FROM jsonb_to_recordset($2) AS rows (line integer, label text, folded text, hash text,
       "amountMinor" bigint, currency text, details jsonb)`,
    [planId, rowsJson],
  );
}

/** Where each of an invoice's rows repeats its whole amount, only the first keeps it. */
export async function countInvoicesOnce(database: Queryable, draft: Draft): Promise<void> {
  await database.query(
    `UPDATE billonce.draft_rows AS rows SET amount_minor = 0
     FROM (
       SELECT alias, hash, min(line) AS first_line FROM ${rowsOf(draft)} AS rows
       WHERE reference IS NOT NULL GROUP BY 1, 2 HAVING count(*) > 1
     ) AS invoices
     WHERE plan_id = $1 AND rows.${draft.aliasColumn} = invoices.alias
       AND rows.hash = invoices.hash AND NOT is_settled AND line > first_line`,
    [draft.planId],
  );
}

export async function draftTotals(database: Queryable, draft: Draft): Promise<DraftTotals> {
  const { rows } = await database.query<CurrencyTotal & { rows: number; customers: number }>(
    `SELECT currency, sum(amount_minor)::bigint AS "amountMinor", sum(rows)::bigint AS rows,
       count(*) FILTER (WHERE amount_minor > 0) AS bills,
       count(*) FILTER (WHERE alias IS DISTINCT FROM previous) AS customers
     FROM (
       SELECT alias, currency, sum(amount_minor) AS amount_minor, count(*) AS rows,
         lag(alias) OVER (ORDER BY alias) AS previous
       FROM ${rowsOf(draft)} AS rows GROUP BY 1, 2
     ) AS sums GROUP BY 1 ORDER BY 1`,
    [draft.planId],
  );
  return {
    rows: rows.reduce((sum, row) => sum + row.rows, 0),
    customers: rows.reduce((sum, row) => sum + row.customers, 0),
    currencies: rows.map(({ currency, amountMinor, bills }) => ({ currency, amountMinor, bills })),
  };
}
