import type { Money } from '../domain/money.js';
import { type Unworded, type WordedReason, withWordedReason } from '../domain/reasons.js';
import type { RunName } from '../domain/run.js';
import type { Status } from '../domain/statuses.js';
import type { Queryable } from '../platform/database.js';
import type { Cause } from './causes.js';
import type { PlanRules } from './difference/customer.js';
import type { Effect } from './difference/planned-bill.js';
import type { CurrencyTotal } from './draft-rows.js';
import type { PlanRemarks } from './freeze.js';

export interface Plan extends RunName {
  id: string;
  source: string;
  createdAt: Date;
  createdBy: string;
  remarks: PlanRemarks;
  rules: PlanRules;
}

export interface EffectTotal extends CurrencyTotal {
  effect: Effect;
  status: Status;
}

export interface StuckBill extends Money, WordedReason {
  customer: string;
  label: string;
  /** The first of its rows. Null if the source lists none of its invoices. */
  line: number | null;
  references: string[];
  status: Status;
}

export interface StuckBills {
  cause: Cause;
  bills: number;
  /** The first few, by line. */
  examples: StuckBill[];
}

export interface ExpiredCards {
  customers: number;
  /** The first few. `expiry` is the card's last month, such as `2027-01`. */
  examples: { customer: string; label: string; expiry: string }[];
}

export interface Correction {
  label: string;
  before: Money;
  after: Money;
}

export async function findPlan(database: Queryable, planId: string): Promise<Plan | undefined> {
  const { rows } = await database.query<Plan>(
    `SELECT id, series, period, source, created_at AS "createdAt", created_by AS "createdBy", remarks, rules
     FROM billonce.plans WHERE id = $1 AND pruned_at IS NULL`,
    [planId],
  );
  return rows[0];
}

export async function wasApproved(database: Queryable, planId: string): Promise<boolean> {
  const { rowCount } = await database.query('SELECT FROM billonce.run_events WHERE plan_id = $1', [
    planId,
  ]);
  return rowCount !== 0;
}

export async function effectTotals(database: Queryable, planId: string): Promise<EffectTotal[]> {
  const { rows } = await database.query<EffectTotal>(
    `SELECT currency, status_shown AS status, effect, count(*) AS bills,
       sum(amount_minor)::bigint AS "amountMinor"
     FROM billonce.plan_bills WHERE plan_id = $1 AND effect IS NOT NULL
     GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`,
    [planId],
  );
  return rows;
}

export async function refundTotals(database: Queryable, planId: string): Promise<CurrencyTotal[]> {
  const { rows } = await database.query<CurrencyTotal>(
    `SELECT currency, count(*) AS bills, sum(amount_minor)::bigint AS "amountMinor"
     FROM billonce.plan_bills WHERE plan_id = $1 AND action = 'refund' GROUP BY 1 ORDER BY 1`,
    [planId],
  );
  return rows;
}

/** What is not simply charged or paid. Bills that are `waiting` need an operator or the customer. */
export async function billsByCause(
  database: Queryable,
  planId: string,
  examplesPerCause: number,
): Promise<(StuckBills & { waiting: boolean })[]> {
  const { rows } = await database.query<
    Omit<StuckBills, 'examples'> & { waiting: boolean; examples: Unworded<StuckBill>[] }
  >(
    `SELECT cause, waiting, count(*) AS bills, json_agg(json_build_object(
         'customer', customer, 'label', label, 'line', lines[1], 'amountMinor', amount_minor,
         'currency', currency, 'status', status_shown, 'reason', reason,
         'references', coalesce(details -> 'references', '[]')
       ) ORDER BY place) FILTER (WHERE place <= $2) AS examples
     FROM (
       SELECT *, row_number() OVER (PARTITION BY cause, waiting ORDER BY lines[1], key) AS place
       FROM billonce.plan_bills, LATERAL (
         SELECT status_shown IN ('held', 'needs_customer') AND cause <> 'elsewhere') AS kind (waiting)
       WHERE plan_id = $1 AND cause IS NOT NULL
     ) AS listed GROUP BY cause, waiting ORDER BY cause = 'no_method', min(lines[1]), cause`,
    [planId, examplesPerCause],
  );
  return rows.map((row) => ({ ...row, examples: row.examples.map(withWordedReason) }));
}

export async function expiredCards(
  database: Queryable,
  planId: string,
  limit: number,
): Promise<ExpiredCards> {
  const { rows } = await database.query<ExpiredCards>(
    `WITH expired AS MATERIALIZED (
       SELECT customer, label, card_expiry AS expiry FROM billonce.plan_method_gaps
       WHERE plan_id = $1 AND need = 'expired_card'
         AND customer IN (SELECT customer FROM billonce.customers_to_charge WHERE plan_id = $1)
     )
     SELECT (SELECT count(*) FROM expired) AS customers, coalesce(json_agg(shown), '[]') AS examples
     FROM (SELECT * FROM expired ORDER BY label LIMIT $2) AS shown`,
    [planId, limit],
  );
  return (rows as [ExpiredCards])[0];
}

export async function largestCorrections(
  database: Queryable,
  planId: string,
  limit: number,
): Promise<Correction[]> {
  const { rows } = await database.query<Correction>(
    `SELECT label, before, json_build_object('amountMinor', amount_minor, 'currency', currency) AS after
     FROM billonce.plan_bills
     WHERE plan_id = $1 AND effect IN ('corrected', 'reopened')
       AND before <> jsonb_build_object('amountMinor', amount_minor, 'currency', currency)
     ORDER BY abs(amount_minor - (before -> 'amountMinor')::bigint) DESC, label LIMIT $2`,
    [planId, limit],
  );
  return rows;
}

/** The period's unpaid bills that the plan does not list, which go on being collected. */
export async function unlistedTotals(database: Queryable, plan: Plan): Promise<CurrencyTotal[]> {
  const { rows } = await database.query<CurrencyTotal>(
    `SELECT coalesce(closing #>> '{terms,currency}', currency) AS currency, count(*) AS bills,
       sum(coalesce((closing #>> '{terms,amountMinor}')::bigint, amount_minor))::bigint AS "amountMinor"
     FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
     WHERE run_id = (SELECT id FROM billonce.runs WHERE (series, period) = ($2, $3))
       AND due_at IS NOT NULL AND NOT billonce.is_to_close(bills, runs)
       AND billonce.is_chargeable(coalesce(closing ->> 'status', status))
       AND NOT EXISTS (SELECT FROM billonce.plan_bills WHERE (plan_id, key) = ($1, bills.key))
     GROUP BY 1 ORDER BY 1`,
    [plan.id, plan.series, plan.period],
  );
  return rows;
}

/** The unpaid bills that the plan's customers have in other runs, and that it does not list. */
export async function otherRunTotals(database: Queryable, plan: Plan): Promise<CurrencyTotal[]> {
  const { rows } = await database.query<CurrencyTotal>(
    `WITH unpaid AS MATERIALIZED (
       SELECT key, customer, currency, amount_minor FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
       WHERE run_id = ANY (ARRAY(SELECT id FROM billonce.runs WHERE (series, period) <> ($2, $3)))
         AND billonce.is_undecided(bills, runs) AND billonce.is_chargeable(status)
     )
     SELECT currency, count(*) AS bills, sum(amount_minor)::bigint AS "amountMinor" FROM unpaid
     WHERE customer IN (SELECT customer FROM billonce.plan_customers WHERE plan_id = $1)
       AND NOT EXISTS (SELECT FROM billonce.plan_bills WHERE (plan_id, key) = ($1, unpaid.key))
     GROUP BY 1 ORDER BY 1`,
    [plan.id, plan.series, plan.period],
  );
  return rows;
}

/** The plan's new bills that have an invoice whose payment billonce has refunded. */
export async function rebilledTotals(database: Queryable, plan: Plan): Promise<CurrencyTotal[]> {
  const { rows } = await database.query<CurrencyTotal>(
    `SELECT currency, count(*) AS bills, sum(amount_minor)::bigint AS "amountMinor"
     FROM billonce.plan_bills AS planned
     WHERE EXISTS (SELECT FROM billonce.refunds) AND plan_id = $1 AND action = 'insert'
       AND billonce.is_chargeable(status_shown) AND basis <> billonce.no_history() AND EXISTS (
         SELECT FROM billonce.bills LEFT JOIN jsonb_array_elements(details -> 'invoices') AS invoice ON true
         WHERE customer = planned.customer AND NOT set_aside AND status = 'refunded'
           AND run_id = ANY (ARRAY(
             SELECT run_id FROM billonce.tallies WHERE status = 'refunded' GROUP BY 1 HAVING sum(bills) > 0))
           AND (SELECT true FROM billonce.refunds WHERE bill_key = bills.key LIMIT 1)
           -- Release 0.1.0 did not keep a bill's invoices.
           AND CASE WHEN invoice IS NULL
             THEN run_id = (SELECT id FROM billonce.runs WHERE (series, period) = ($2, $3))
             ELSE coalesce(planned.details, (
               SELECT details FROM billonce.plan_terms WHERE (plan_id, key) = ($1, planned.key))
             ) -> 'invoices' @> jsonb_build_array(jsonb_build_object('hash', invoice -> 'hash')) END
         OFFSET 0)
     GROUP BY 1 ORDER BY 1`,
    [plan.id, plan.series, plan.period],
  );
  return rows;
}
