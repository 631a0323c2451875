import { DUPLICATE_WINDOW_DAYS } from '../domain/listed-payment.js';
import type { Transaction } from '../platform/database.js';
import { type Draft, rowsOf } from './drafts.js';

export type HoldGuard = 'reused_reference' | 'look_alike' | 'changed_match' | 'large_amount';

export interface HoldRules {
  /** The guards that are on, each with the flag that would lift it. A row's cause is the first. */
  guards: { guard: HoldGuard; flag: string }[];
  largeAmountFactor: number;
  /** By currency: a smaller rise is never large. */
  smallRisesMinor: Record<string, number>;
}

/** Each gives the `key` of the plan's suspect bills and a `finding`. The plan's id is `$1`. */
const SUSPECTS: Record<HoldGuard, (draft: Draft) => string> = {
  // An invoice on which this plan collects nothing cannot be collected twice by it.
  reused_reference: (draft) => `
    WITH reused AS MATERIALIZED (
      SELECT alias, billed.* FROM billonce.billed_invoices AS billed
      JOIN ${rowsOf(draft)} AS rows USING (reference) WHERE amount_minor > 0
    )
    SELECT planned.key, format('invoice %s is already %s on the bill of %s for %s (series %s)',
      reference, CASE WHEN paid_at IS NULL THEN 'being collected' ELSE 'paid' END,
      reused.customer, period, series) AS finding
    FROM reused JOIN planned ON coalesce(planned.alias, planned.customer) = reused.alias
    WHERE reused.key <> planned.key`,

  // An unmatched payment with this bill's own key is this very payment, which the run will match.
  look_alike: () => `
    SELECT planned.key,
      CASE WHEN paid_at IS NULL THEN 'the same amount is being collected'
        ELSE 'the customer paid the same amount on ' || to_char(paid_at AT TIME ZONE 'UTC', 'YYYY-MM-DD')
      END || CASE WHEN period IS NOT NULL THEN format(' for %s (series %s)', period, series)
        WHEN billed.key IS NULL THEN format(' (%s) outside billonce', payment_intent)
        ELSE format(' (%s) for another period or series', payment_intent)
      END AS finding
    FROM planned JOIN billonce.billed_amounts AS billed USING (customer, amount_minor, currency)
    WHERE billed.key IS DISTINCT FROM planned.key
      AND (paid_at IS NULL OR paid_at > now() - interval '${DUPLICATE_WINDOW_DAYS} days')`,

  // A match that was itself held, and never released, is no evidence.
  changed_match: () => `
    SELECT key, 'this now matches ' || planned.customer || ', but matched ' || earlier.customer
      || ' before' AS finding
    FROM planned JOIN (
      SELECT DISTINCT ON (alias) alias, bills.customer
      FROM billonce.plans
      JOIN billonce.plan_bills ON plan_bills.plan_id = plans.id AND alias IS NOT NULL
      JOIN billonce.bills USING (plan_id, key)
      WHERE plans.id <> $1 AND matched_by = (SELECT matched_by FROM billonce.plans WHERE id = $1)
        AND NOT bills.set_aside AND plan_bills.status <> 'skipped'
        AND (plan_bills.status <> 'held' OR billonce.counts_as_billed(bills.status)
          OR bills.status = 'refunded')
      ORDER BY alias, plans.created_at DESC
    ) AS earlier USING (alias)
    WHERE earlier.customer <> planned.customer`,

  large_amount: () => `
    SELECT key, 'the amount is ' || planned.amount_minor / last.amount_minor
      || ' times the customer''s bill for ' || last.period AS finding
    FROM planned JOIN (
      SELECT DISTINCT ON (customer, currency) customer, currency, amount_minor, period
      FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
      WHERE series = (SELECT series FROM rules) AND period < (SELECT period FROM rules)
        AND NOT set_aside AND amount_minor > 0 AND billonce.was_owed(status)
      ORDER BY customer, currency, period DESC
    ) AS last USING (customer, currency)
    WHERE planned.amount_minor >= last.amount_minor * (SELECT factor FROM rules)
      AND planned.amount_minor - last.amount_minor >= ((SELECT rises FROM rules) -> currency)::bigint`,
};

/**
 * Holds the suspect bills among those that approval would start. A bill's reason gives every
 * guard's finding, because one `release` answers them all. Call it before the plan is committed.
 */
export async function holdSuspectBills(
  transaction: Transaction,
  draft: Draft,
  rules: HoldRules,
): Promise<void> {
  if (rules.guards.length === 0) return;
  const findings = rules.guards.map(
    ({ guard, flag }, rank) => `
      SELECT key, ${rank} AS rank, '${guard}' AS cause, '${flag}' AS flag, min(finding) AS finding
      FROM (${SUSPECTS[guard](draft)}) AS suspects GROUP BY key`,
  );
  await transaction.query(
    `WITH rules AS (
       SELECT $2::text AS series, $3::text AS period, $4::integer AS factor, $5::jsonb AS rises
     ), planned AS NOT MATERIALIZED (
       SELECT * FROM billonce.plan_bills WHERE plan_id = $1 AND NOT set_aside AND amount_minor > 0
     ), holds AS (
       SELECT key, (array_agg(cause ORDER BY rank))[1] AS cause,
         string_agg(finding, '; ' ORDER BY rank) || ': if it is owed, release it, or plan again with '
           || string_agg(flag, ' ' ORDER BY rank) AS reason
       FROM (${findings.join(' UNION ALL ')}) AS findings GROUP BY key
     ), started AS MATERIALIZED (
       SELECT holds.* FROM holds JOIN billonce.plan_effects USING (key)
       WHERE plan_id = $1 AND effect IN ('new', 'reopened', 'corrected')
     )
     UPDATE billonce.plan_bills SET status = 'held', cause = started.cause, reason = to_jsonb(started.reason)
     FROM started WHERE plan_id = $1 AND plan_bills.key = started.key`,
    [draft.planId, draft.series, draft.period, rules.largeAmountFactor, rules.smallRisesMinor],
  );
}
