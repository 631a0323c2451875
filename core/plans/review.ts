import type { Money } from '../domain/money.js';
import { type Unworded, type WordedReason, withWordedReason } from '../domain/reasons.js';
import type { RunName } from '../domain/run.js';
import type { Status } from '../domain/statuses.js';
import type { Queryable } from '../platform/database.js';
import type { CurrencyTotal } from './draft-rows.js';
import type { PlanRemarks } from './freeze.js';
import type { HoldGuard } from './holds.js';

export interface Plan extends RunName {
  id: string;
  source: string;
  createdAt: Date;
  createdBy: string;
  remarks: PlanRemarks;
}

export type Effect = 'new' | 'unchanged' | 'reopened' | 'corrected' | 'too_late' | 'drops';

/** Why a bill cannot be charged. `earlier`: it was already waiting, and the plan leaves it so. */
export type Cause =
  | HoldGuard
  | 'no_match'
  | 'several_matches'
  | 'deleted'
  | 'two_currencies'
  | 'below_minimum'
  | 'above_maximum'
  | 'no_method'
  | 'too_late'
  | 'drops'
  | 'earlier';

export interface EffectTotal extends CurrencyTotal {
  effect: Effect;
  status: Status;
}

export interface StuckBill extends Money, WordedReason {
  customer: string;
  label: string;
  /** The first of its rows. */
  line: number;
  status: Status;
}

export interface StuckBills {
  cause: Cause;
  bills: number;
  /** The first few, by line. */
  examples: StuckBill[];
}

export interface Correction {
  label: string;
  before: Money;
  after: Money;
}

export interface Movement {
  currency: string;
  beforeMinor: number;
  afterMinor: number;
}

export interface CurrencyMovement extends Movement {
  movers: (Movement & { label: string })[];
}

const RUN_OF_PLAN = `(SELECT runs.id FROM billonce.runs JOIN billonce.plans USING (series, period)
  WHERE plans.id = $1)`;

/** The plan's bills as they would be after approval. A rejected row that an operator skipped stays so. */
const AFTER_APPROVAL = `(
  SELECT customer, label, lines[1] AS line, effect, reason_after AS reason,
    amount_minor_after AS amount_minor, currency_after AS currency,
    CASE WHEN is_skipped AND (set_aside OR effect IN ('too_late', 'drops')) THEN 'skipped'
      ELSE status_after END AS status,
    CASE WHEN effect IN ('too_late', 'drops') THEN effect
      WHEN effect = 'unchanged' AND status <> status_after THEN 'earlier'
      ELSE coalesce(cause, 'earlier') END AS cause
  FROM billonce.plan_effects LEFT JOIN (
    SELECT DISTINCT customer, amount_minor, currency, true AS is_skipped
    FROM billonce.bills WHERE run_id = ${RUN_OF_PLAN} AND set_aside AND status = 'skipped'
  ) AS skipped USING (customer, amount_minor, currency)
  WHERE plan_id = $1
)`;

export async function findPlan(database: Queryable, planId: string): Promise<Plan | undefined> {
  const { rows } = await database.query<Plan>(
    `SELECT id, series, period, source, created_at AS "createdAt", created_by AS "createdBy", remarks
     FROM billonce.plans WHERE id = $1`,
    [planId],
  );
  return rows[0];
}

export async function effectTotals(database: Queryable, planId: string): Promise<EffectTotal[]> {
  const { rows } = await database.query<EffectTotal>(
    `SELECT currency, status, effect, count(*) AS bills, sum(amount_minor)::bigint AS "amountMinor"
     -- The fence keeps PostgreSQL from expecting a group for each bill, and sorting them all.
     FROM (SELECT * FROM ${AFTER_APPROVAL} AS approved OFFSET 0) AS approved GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`,
    [planId],
  );
  return rows;
}

export async function stuckBills(
  database: Queryable,
  planId: string,
  examplesPerCause: number,
): Promise<StuckBills[]> {
  const { rows } = await database.query<
    Omit<StuckBills, 'examples'> & { examples: Unworded<StuckBill>[] }
  >(
    `SELECT cause, count(*) AS bills, json_agg(json_build_object(
         'customer', customer, 'label', label, 'line', line, 'amountMinor', amount_minor,
         'currency', currency, 'status', status, 'reason', reason
       ) ORDER BY line) FILTER (WHERE place <= $2) AS examples
     FROM (
       SELECT *, row_number() OVER (PARTITION BY cause ORDER BY line) AS place
       FROM ${AFTER_APPROVAL} AS approved WHERE status IN ('held', 'needs_customer')
     ) AS stuck GROUP BY cause ORDER BY cause = 'no_method', min(line)`,
    [planId, examplesPerCause],
  );
  return rows.map((row) => ({ ...row, examples: row.examples.map(withWordedReason) }));
}

export async function largestCorrections(
  database: Queryable,
  planId: string,
  limit: number,
): Promise<Correction[]> {
  const { rows } = await database.query<Correction>(
    `SELECT label,
       json_build_object('amountMinor', bill_amount_minor, 'currency', bill_currency) AS before,
       json_build_object('amountMinor', amount_minor, 'currency', currency) AS after
     FROM billonce.plan_effects
     WHERE plan_id = $1 AND effect IN ('corrected', 'reopened')
       AND (amount_minor, currency) <> (bill_amount_minor, bill_currency)
     ORDER BY abs(amount_minor - bill_amount_minor) DESC, label LIMIT $2`,
    [planId, limit],
  );
  return rows;
}

/**
 * The period's unpaid bills that the plan does not replace, which go on being collected. One is
 * `listed` if the plan has a row for its customer that is held.
 */
export async function remainingTotals(
  database: Queryable,
  planId: string,
): Promise<(CurrencyTotal & { listed: boolean })[]> {
  const { rows } = await database.query<CurrencyTotal & { listed: boolean }>(
    `SELECT effect IS NOT NULL AS listed,
       coalesce(closing #>> '{terms,currency}', currency) AS currency, count(*) AS bills,
       sum(coalesce((closing #>> '{terms,amountMinor}')::bigint, amount_minor))::bigint AS "amountMinor"
     FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
     LEFT JOIN (SELECT key, effect FROM billonce.plan_effects WHERE plan_id = $1) AS planned USING (key)
     WHERE run_id = ${RUN_OF_PLAN} AND due_at IS NOT NULL AND NOT billonce.is_to_close(bills, runs)
       AND billonce.is_chargeable(coalesce(closing ->> 'status', status))
       AND coalesce(effect, 'drops') = 'drops'
     GROUP BY 1, 2 ORDER BY 2`,
    [planId],
  );
  return rows;
}

/** The whole period, as it would be after approval, against an earlier one. */
export async function movementSince(
  database: Queryable,
  plan: Plan,
  earlierPeriod: string,
  moversPerCurrency: number,
): Promise<CurrencyMovement[]> {
  const { rows } = await database.query<CurrencyMovement>(
    `WITH planned AS (
       SELECT key, customer, label, amount_minor_after, currency_after FROM billonce.plan_effects
       WHERE plan_id = $1 AND NOT set_aside AND effect NOT IN ('too_late', 'drops')
     ), billed AS NOT MATERIALIZED (
       SELECT key, customer, amount_minor, currency, period
       FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
       WHERE series = $2 AND NOT set_aside AND billonce.was_owed(status)
     ), customers AS (
       SELECT currency, coalesce(min(label), customer) AS label,
         sum(before)::bigint AS before, sum(after)::bigint AS after
       FROM (
         SELECT customer, label, currency_after, 0, amount_minor_after FROM planned
         UNION ALL SELECT customer, NULL, currency, 0, amount_minor FROM billed
           WHERE period = $3 AND NOT EXISTS (SELECT FROM planned WHERE key = billed.key)
         UNION ALL SELECT customer, NULL, currency, amount_minor, 0 FROM billed WHERE period = $4
       ) AS amounts (customer, label, currency, before, after) GROUP BY customer, currency
     )
     SELECT currency, sum(before)::bigint AS "beforeMinor", sum(after)::bigint AS "afterMinor", (
       SELECT coalesce(json_agg(movers), '[]') FROM (
         SELECT label, currency, before AS "beforeMinor", after AS "afterMinor" FROM customers
         WHERE currency = totals.currency AND before <> after
         ORDER BY abs(after - before) DESC, label LIMIT $5
       ) AS movers) AS movers
     FROM customers AS totals GROUP BY currency ORDER BY currency`,
    [plan.id, plan.series, plan.period, earlierPeriod, moversPerCurrency],
  );
  return rows;
}
