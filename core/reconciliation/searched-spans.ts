import type { Queryable } from '../platform/database.js';
import type { PaymentList, Span } from '../stripe/listed-payments.js';

export interface SearchState {
  /** By Stripe's clock. Null if the list has never been searched. */
  span: Required<Span> | null;
  /** When the last search began, and the time now, by the ledger's clock. */
  searchedAtMs: number | null;
  nowMs: number;
}

export async function searchState(database: Queryable, list: PaymentList): Promise<SearchState> {
  const { rows } = await database.query<SearchState>(
    `SELECT CASE WHEN since IS NOT NULL THEN json_build_object(
         'sinceMs', billonce.unix_ms(since), 'untilMs', billonce.unix_ms(until)) END AS span,
       billonce.unix_ms(searched_at) AS "searchedAtMs", billonce.unix_ms(now()) AS "nowMs"
     FROM (SELECT $1::text) AS wanted (list) LEFT JOIN billonce.searched USING (list)`,
    [list],
  );
  return rows[0] as SearchState;
}

export async function widenSearchedSpan(
  database: Queryable,
  list: PaymentList,
  { sinceMs, untilMs }: Required<Span>,
  beganAtMs: number,
): Promise<void> {
  await database.query(
    `INSERT INTO billonce.searched (list, since, until, searched_at) VALUES ($1, $2, $3, $4)
     ON CONFLICT (list) DO UPDATE SET
       since = least(searched.since, excluded.since),
       until = greatest(searched.until, excluded.until),
       searched_at = greatest(searched.searched_at, excluded.searched_at)`,
    [list, new Date(sinceMs), new Date(untilMs), new Date(beganAtMs)],
  );
}

export async function awaitsFirstTries(database: Queryable): Promise<boolean> {
  const { rowCount } = await database.query(
    `SELECT FROM billonce.tallies JOIN billonce.runs ON runs.id = run_id
     WHERE state = 'active' AND status = 'pending' HAVING sum(bills) > 0`,
  );
  return rowCount === 1;
}
