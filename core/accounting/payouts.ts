import type { Queryable } from '../platform/database.js';
import type { DateRange } from './date-range.js';
import type { BooksPayout } from './types.js';

/** The payouts that were made in a range, oldest first. */
export async function readPayouts(snapshot: Queryable, range: DateRange): Promise<BooksPayout[]> {
  // Stripe gives the day of arrival as its midnight in UTC, whatever the account's time zone.
  const { rows } = await snapshot.query<Omit<BooksPayout, 'date'> & { date: Date }>(
    `SELECT id, created_at AS date, to_char(arrives_at AT TIME ZONE 'UTC', 'YYYY-MM-DD') AS "arrivalDate",
       currency, amount_minor AS "amountMinor", automatic, status, failure,
       CASE
         WHEN contents_minor = amount_minor THEN 'ties'
         WHEN contents_minor IS NOT NULL THEN 'differs'
         WHEN automatic AND reconciliation <> 'not_applicable' THEN 'unchecked'
         ELSE 'not_itemised'
       END AS proof,
       contents, contents_minor AS "contentsMinor"
     FROM billonce.payouts WHERE created_at >= $1 AND created_at < $2 ORDER BY created_at, id`,
    [range.since, range.until],
  );
  return rows.map((row) => ({ ...row, date: range.dateOf(row.date) }));
}
