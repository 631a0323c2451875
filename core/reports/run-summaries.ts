import type { Details } from '../domain/bill.js';
import type { Money } from '../domain/money.js';
import { type Unworded, type WordedReason, withWordedReason } from '../domain/reasons.js';
import type { Status, Totals } from '../domain/statuses.js';
import type { Run } from '../ledger/runs.js';
import { totalsOf } from '../ledger/totals.js';
import type { Queryable } from '../platform/database.js';
import { WORTH_A_LOOK } from '../runs/exceptions.js';
import { JOIN_PLANNED } from './listed-bills.js';

/** Each of these reads a whole run, and gives a few rows however large it is. */

export interface Coverage {
  customers: number;
  invoices: number;
  collectedInvoices: number;
}

/** A customer may have several bills, and an invoice be on several. Credit notes are not counted. */
export async function countCoverage(database: Queryable, run: Run): Promise<Coverage> {
  const { rows } = await database.query<Coverage>(
    `WITH invoices AS (
       SELECT customer, bool_or(paid_at IS NOT NULL) AS is_collected
       FROM billonce.bills, jsonb_array_elements(
         coalesce(details -> 'invoices', details -> 'references', '[null]')) AS invoice
       WHERE run_id = $1 AND coalesce((invoice ->> 'amountMinor')::bigint, 0) >= 0
       GROUP BY customer, coalesce(invoice ->> 'reference', invoice ->> 'hash', invoice #>> '{}') COLLATE "C"
     )
     SELECT count(DISTINCT customer) AS customers, count(*) AS invoices,
       count(*) FILTER (WHERE is_collected) AS "collectedInvoices"
     FROM invoices`,
    [run.id],
  );
  return (rows as [Coverage])[0];
}

/**
 * The run's totals, less what was skipped and then reopened. A skipped bill keeps such an invoice,
 * and a later bill has it too.
 */
export async function totalsCountingOnce(database: Queryable, run: Run): Promise<Totals> {
  const { counts, totals } = await totalsOf(database, run);
  if (counts.skipped === undefined) return { counts, totals };
  const { rows } = await database.query<Money & { bills: number }>(
    `WITH lines AS (
       SELECT key, currency, amount_minor AS bill_minor,
         coalesce((invoice ->> 'amountMinor')::bigint, amount_minor) AS line_minor,
         (SELECT count(*) > 0 FROM billonce.bills AS later
          WHERE (later.customer, later.run_id) = (skipped.customer, $1) AND NOT later.set_aside
            AND later.seq > skipped.seq AND CASE WHEN invoice IS NULL
              -- Release 0.1.0 kept only the references.
              THEN coalesce(later.details -> 'references' @> (skipped.details -> 'references'),
                NOT later.details ? 'references' AND NOT skipped.details ? 'references')
              ELSE later.details -> 'invoices' @> jsonb_build_array(jsonb_build_object('hash', invoice -> 'hash'))
            END) AS is_reopened
       FROM billonce.bills AS skipped LEFT JOIN jsonb_array_elements(details -> 'invoices') AS invoice ON true
       WHERE run_id = $1 AND status = 'skipped'
     ), reopened AS (
       SELECT currency, bill_minor, bool_and(is_reopened OR line_minor < 0) AS is_whole,
         sum(line_minor) FILTER (WHERE is_reopened) AS part_minor
       FROM lines GROUP BY key, currency, bill_minor HAVING bool_or(is_reopened AND line_minor > 0)
     )
     SELECT currency, count(*) FILTER (WHERE is_whole) AS bills,
       sum(CASE WHEN is_whole THEN bill_minor ELSE least(greatest(part_minor, 0), bill_minor) END)::bigint AS "amountMinor"
     FROM reopened GROUP BY currency`,
    [run.id],
  );
  for (const { currency, bills, amountMinor } of rows) {
    counts.skipped -= bills;
    const byStatus = (totals[currency] ??= {});
    byStatus.skipped = (byStatus.skipped ?? 0) - amountMinor;
  }
  return { counts, totals };
}

export interface DeclineCount {
  /** Stripe's code. Null stands for all the rarer ones. */
  code: string | null;
  bills: number;
  /** Those that have been paid since. */
  recovered: number;
}

/** Each declined bill counts once, under its first decline. */
export async function countDeclines(
  database: Queryable,
  run: Run,
  mostCodes: number,
): Promise<DeclineCount[]> {
  const { rows } = await database.query<DeclineCount>(
    `WITH declined AS (
       SELECT DISTINCT ON (key) coalesce(attempts.reason, 'unspecified') AS code, paid_at
       FROM billonce.attempts JOIN billonce.bills ON key = bill_key
       WHERE run_id = $1 AND outcome = 'declined' ORDER BY key, number
     ), ranked AS (
       SELECT code, count(*) AS bills, count(paid_at) AS recovered,
         row_number() OVER (ORDER BY count(*) DESC, code) AS rank
       FROM declined GROUP BY code
     )
     SELECT CASE WHEN rank <= $2 THEN code END AS code,
       sum(bills)::bigint AS bills, sum(recovered)::bigint AS recovered
     FROM ranked GROUP BY 1 ORDER BY min(rank)`,
    [run.id, mostCodes],
  );
  return rows;
}

export interface Collections extends Money {
  /** The last payment among them. */
  at: Date;
}

/** What was paid in each of `slices` equal parts of the time from first payment to last. */
export async function collectionsOverTime(
  database: Queryable,
  run: Run,
  slices: number,
): Promise<Collections[]> {
  const { rows } = await database.query<Collections>(
    `WITH paid AS NOT MATERIALIZED (
       SELECT currency, amount_minor, paid_at, date_part('epoch', paid_at) AS second
       FROM billonce.bills WHERE run_id = $1 AND paid_at IS NOT NULL
     ), span AS MATERIALIZED (SELECT min(second) AS first, max(second) + 0.001 AS last FROM paid)
     SELECT currency, sum(amount_minor)::bigint AS "amountMinor", max(paid_at) AS at
     FROM paid, span GROUP BY currency, width_bucket(second, first, last, $2) ORDER BY at`,
    [run.id, slices],
  );
  return rows;
}

export interface BillToWork extends Money, WordedReason {
  customer: string;
  label: string;
  details: Details;
  status: Status;
  /** How many bills of this status need attention. */
  outOf: number;
}

/** The largest few of each status. Currencies alternate, since their amounts do not compare. */
export async function largestBills(
  database: Queryable,
  run: Run,
  mostPerStatus: number,
): Promise<BillToWork[]> {
  const { rows } = await database.query<Unworded<BillToWork>>(
    `WITH ranked AS (
       SELECT key, status, currency, count(*) OVER (PARTITION BY status) AS out_of,
         row_number() OVER (PARTITION BY status, currency ORDER BY amount_minor DESC, customer) AS rank
       FROM billonce.bills WHERE run_id = $1 AND status = ANY ($2::text[])
         AND (status <> 'pending' OR reason IS NOT NULL)
     ), chosen AS (
       SELECT key, out_of, row_number() OVER (PARTITION BY status ORDER BY rank, currency) AS place
       FROM ranked WHERE rank <= $3
     )
     SELECT bills.customer, coalesce(label, bills.customer) AS label, bills.status, bills.reason,
       bills.details, bills.amount_minor AS "amountMinor", bills.currency,
       (SELECT out_of FROM chosen WHERE key = bills.key) AS "outOf"
     FROM billonce.bills ${JOIN_PLANNED}
     WHERE bills.key = ANY (ARRAY(SELECT key FROM chosen WHERE place <= $3))
     ORDER BY bills.currency, bills.amount_minor DESC, bills.customer`,
    [run.id, WORTH_A_LOOK, mostPerStatus],
  );
  return rows.map(withWordedReason);
}

export interface Decision {
  at: Date;
  action: string;
  actor: string;
  reason: string | null;
  /** For an approval: the plan, and where its rows came from. */
  planId: string | null;
  source: string | null;
  /** How many bills it was about. Null where it was about the whole run. */
  bills: number | null;
}

/** Who did what to the run or its bills, oldest first. Decisions on the run are left out last. */
export async function listDecisions(
  database: Queryable,
  run: Run,
  limit: number,
): Promise<{ decisions: Decision[]; count: number }> {
  const { rows } = await database.query<Decision & { count: number }>(
    `WITH on_bills AS (
       SELECT bill_key, at, action, actor, reason FROM billonce.bill_events
       UNION ALL
       SELECT bill_key, requested_at, 'asked to refund', requested_by, reason FROM billonce.refunds
     ), decisions AS (
       SELECT at, action, actor, reason, plan_id AS "planId", source, NULL::bigint AS bills
       FROM billonce.run_events LEFT JOIN billonce.plans ON plans.id = plan_id WHERE run_id = $1
       UNION ALL
       SELECT min(at), action, actor, on_bills.reason, NULL, NULL, count(DISTINCT key)
       FROM on_bills JOIN billonce.bills ON key = bill_key WHERE run_id = $1
       GROUP BY date_trunc('hour', at), action, actor, on_bills.reason
     )
     SELECT * FROM (
       SELECT *, count(*) OVER () FROM decisions
       ORDER BY "planId" IS NULL, bills IS NOT NULL, at DESC LIMIT $2
     ) AS kept ORDER BY at`,
    [run.id, limit],
  );
  return { decisions: rows, count: rows[0]?.count ?? 0 };
}

export async function stripeAccountOf(
  database: Queryable,
): Promise<{ id: string; livemode: boolean } | undefined> {
  const { rows } = await database.query<{ id: string; livemode: boolean }>(
    'SELECT stripe_account AS id, livemode FROM billonce.account',
  );
  return rows[0];
}
