import type { Queryable } from '../platform/database.js';
import type { Plan } from './review.js';

export interface Movement {
  currency: string;
  beforeMinor: number;
  afterMinor: number;
}

export interface CurrencyMovement extends Movement {
  movers: (Movement & { label: string })[];
}

/** Up to this many of the two periods' bills are read, or this many for each of the plan's. */
const BILLS_READ = 10_000;
const BILLS_READ_FOR_EACH = 20;

/**
 * The whole period, as it would be after approval, against an earlier one. A plan that is a small
 * part of a large period names movers only among its own customers, and takes the rest from totals.
 */
export async function movementSince(
  database: Queryable,
  plan: Plan,
  earlierPeriod: string,
  moversPerCurrency: number,
): Promise<CurrencyMovement[]> {
  const { rows } = await database.query<CurrencyMovement>(
    `WITH planned AS MATERIALIZED (
       SELECT key, customer, label, currency,
         CASE WHEN billonce.was_owed(status_shown) OR status_shown = 'held' THEN amount_minor ELSE 0 END AS after
       FROM billonce.plan_bills WHERE plan_id = $1 AND NOT set_aside AND effect NOT IN ('elsewhere', 'left')
     ), compared AS MATERIALIZED (
       SELECT ARRAY(SELECT id FROM billonce.runs WHERE series = $2 AND period IN ($3, $4)) AS ids,
         (SELECT id FROM billonce.runs WHERE (series, period) = ($2, $4)) AS earlier
     ), owed AS MATERIALIZED (
       SELECT run_id, currency, bills, amount_minor FROM billonce.tallies
       WHERE run_id = ANY ((SELECT ids FROM compared)::integer[]) AND billonce.was_owed(status)
     ), scope AS MATERIALIZED (
       SELECT (SELECT sum(bills) FROM owed) <= greatest($6::bigint, $7 * (SELECT count(*) FROM planned)) AS is_whole
     ), billed AS NOT MATERIALIZED (
       SELECT key, customer, amount_minor, currency, run_id, set_aside FROM billonce.bills
       WHERE run_id = ANY ((SELECT ids FROM compared)::integer[]) AND billonce.was_owed(status)
     ), read AS MATERIALIZED (
       SELECT * FROM billed WHERE (TABLE scope) AND NOT set_aside
       UNION ALL
       SELECT own.* FROM (SELECT DISTINCT customer FROM planned) AS listed,
         LATERAL (SELECT * FROM billed WHERE customer = listed.customer AND NOT set_aside OFFSET 0) AS own
       WHERE NOT (TABLE scope)
     ), unread AS MATERIALIZED (
       SELECT run_id = (SELECT earlier FROM compared) AS is_before, currency, sum(amount_minor) AS amount_minor
       FROM (
         SELECT run_id, currency, amount_minor FROM owed
         UNION ALL SELECT run_id, currency, -amount_minor FROM read
         UNION ALL SELECT run_id, currency, -amount_minor FROM billed WHERE set_aside
       ) AS parts WHERE NOT (TABLE scope) GROUP BY 1, 2 HAVING sum(amount_minor) <> 0
     ), customers AS MATERIALIZED (
       SELECT currency, coalesce(min(label), customer) AS label,
         sum(before)::bigint AS before, sum(after)::bigint AS after
       FROM (
         SELECT customer, label, currency, 0::bigint, after FROM planned
         UNION ALL SELECT customer, NULL, currency, amount_minor, 0 FROM read
           WHERE run_id = (SELECT earlier FROM compared)
         UNION ALL SELECT customer, NULL, currency, 0, amount_minor FROM read
           WHERE run_id <> (SELECT earlier FROM compared) AND NOT EXISTS (SELECT FROM planned WHERE key = read.key)
         UNION ALL SELECT NULL, NULL, currency, amount_minor::bigint * is_before::integer,
           amount_minor::bigint * (NOT is_before)::integer FROM unread
       ) AS amounts (customer, label, currency, before, after) GROUP BY customer, currency
     )
     SELECT currency, sum(before)::bigint AS "beforeMinor", sum(after)::bigint AS "afterMinor", (
       SELECT coalesce(json_agg(movers), '[]') FROM (
         SELECT label, currency, before AS "beforeMinor", after AS "afterMinor" FROM customers
         WHERE currency = totals.currency AND before <> after AND label IS NOT NULL
         ORDER BY abs(after - before) DESC, label LIMIT $5
       ) AS movers) AS movers
     FROM customers AS totals GROUP BY currency ORDER BY currency`,
    [
      plan.id,
      plan.series,
      plan.period,
      earlierPeriod,
      moversPerCurrency,
      BILLS_READ,
      BILLS_READ_FOR_EACH,
    ],
  );
  return rows;
}
