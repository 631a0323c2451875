import type { Queryable } from '../platform/database.js';
import { PAYMENTS_BALANCE } from '../stripe/balance.js';
import { type StoredAmounts, amountsOf } from './amounts.js';
import { CATEGORIES, labelOf, originOf } from './categories.js';
import type { DateRange } from './date-range.js';
import type { BooksLine } from './types.js';

export interface DailyLine extends BooksLine {
  date: string;
}

interface Sum extends StoredAmounts {
  since: Date;
  balanceType: string;
  category: string;
  hasBill: boolean;
  count: number;
}

/** The range's movements in every balance. */
export async function readLines(snapshot: Queryable, range: DateRange): Promise<BooksLine[]> {
  return (await sumsFrom(snapshot, [range.since], range.until)).map(lineOf);
}

/** The movements in the payments balance, day by day. */
export async function dailyLines(snapshot: Queryable, range: DateRange): Promise<DailyLine[]> {
  const { rows } = await snapshot.query<{ at: Date }>(
    `SELECT DISTINCT starts_at AS at FROM billonce.balance_sums
     WHERE starts_at >= $1 AND starts_at < $2 ORDER BY 1`,
    [range.since, range.until],
  );
  const firstOfDay = new Map(rows.reverse().map(({ at }) => [range.dateOf(at), at]));
  const sums = await sumsFrom(snapshot, [...firstOfDay.values()].reverse(), range.until);
  return sums
    .filter(({ balanceType }) => balanceType === PAYMENTS_BALANCE)
    .map((sum) => ({ date: range.dateOf(sum.since), ...lineOf(sum) }));
}

/** Sums from each of the ascending `starts` to the next. */
async function sumsFrom(snapshot: Queryable, starts: Date[], until: Date): Promise<Sum[]> {
  const { rows } = await snapshot.query<Sum>(
    `SELECT ($1::timestamptz[])[width_bucket(starts_at, $1::timestamptz[])] AS since, currency,
       balance_type AS "balanceType", category, has_bill AS "hasBill", billed_currency AS "billedCurrency",
       sum(transactions)::bigint AS count, sum(amount_minor)::bigint AS "amountMinor",
       sum(fee_minor)::bigint AS "feeMinor", sum(tax_minor)::bigint AS "taxMinor",
       sum(billed_minor)::bigint AS "billedMinor"
     FROM billonce.balance_sums WHERE starts_at >= ($1::timestamptz[])[1] AND starts_at < $2
     GROUP BY 1, 2, 3, 4, 5, 6 HAVING sum(transactions) > 0
     ORDER BY 1, 2, 3, array_position($3::text[], category), category, has_bill DESC,
       billed_currency <> currency, billed_currency`,
    [starts, until, [...CATEGORIES.keys()]],
  );
  return rows;
}

function lineOf(sum: Sum): BooksLine {
  const { balanceType, category, hasBill, count } = sum;
  return {
    balanceType,
    category,
    label: labelOf(category),
    isKnown: CATEGORIES.has(category),
    origin: originOf(category, hasBill),
    count,
    ...amountsOf(sum),
  };
}
