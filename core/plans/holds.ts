import { DUPLICATE_WINDOW_DAYS } from '../domain/listed-payment.js';
import type { Transaction } from '../platform/database.js';
import { type Draft, rowsOf } from './drafts.js';
import { WAS_BILLED } from './history.js';

export type HoldGuard = 'reused_reference' | 'look_alike' | 'changed_match' | 'large_amount';

export interface HoldRules {
  /** The guards that are on, each with the flag that would lift it. A row's cause is the first. */
  guards: { guard: HoldGuard; flag: string }[];
  largeAmountFactor: number;
  /** By currency: a smaller rise is never large. */
  smallRisesMinor: Record<string, number>;
}

const BEING_COLLECTED = `('pending', 'unknown', 'processing', 'retrying', 'needs_customer')`;
const OTHER_RUN = `runs.period || ' (series ' || runs.series || ')'`;
const DUPLICATE_WINDOW_START = `now() - interval '${DUPLICATE_WINDOW_DAYS} days'`;

/** Each gives the `key` of the plan's suspect bills and a `finding`. The plan's id is `$1`. */
const SUSPECTS: Record<HoldGuard, (draft: Draft) => string> = {
  // An invoice on which this plan collects nothing cannot be collected twice by it.
  reused_reference: (draft) => `
    WITH reused AS MATERIALIZED (
      SELECT alias, reference, bills.key, customer, status, run_id FROM (
        SELECT key, customer, status, run_id, jsonb_array_elements_text(
          coalesce(details -> 'references', '[]')
            || coalesce(closing #> '{terms,details,references}', '[]')) AS reference
        FROM billonce.bills
        WHERE NOT set_aside AND status NOT IN ('failed', 'cancelled', 'skipped', 'refunded')
      ) AS bills
      JOIN ${rowsOf(draft)} AS rows USING (reference) WHERE amount_minor > 0
    )
    SELECT planned.key, 'invoice ' || reference || ' is already '
      || CASE WHEN reused.status IN ('paid', 'disputed') THEN 'paid' ELSE 'being collected' END
      || ' on the bill of ' || reused.customer || ' for ' || ${OTHER_RUN} AS finding
    FROM reused JOIN billonce.runs ON runs.id = run_id
    JOIN planned ON coalesce(planned.alias, planned.customer) = reused.alias
    WHERE reused.key <> planned.key`,

  // A stray with this bill's own key is this very payment, which the run adopts.
  look_alike: () => `
    SELECT planned.key,
      CASE WHEN bills.status IN ${BEING_COLLECTED} THEN 'the same amount is being collected'
        ELSE 'the customer paid the same amount on ' || ${day('paid_at')}
      END || ' for ' || ${OTHER_RUN} AS finding
    FROM planned JOIN billonce.bills USING (customer, amount_minor, currency)
    JOIN billonce.runs ON runs.id = run_id
    WHERE bills.key <> planned.key AND (bills.status IN ${BEING_COLLECTED}
      OR (bills.status IN ('paid', 'disputed') AND paid_at > ${DUPLICATE_WINDOW_START}))
    UNION ALL
    SELECT key, 'the customer paid the same amount on ' || ${day('created_at')}
      || ' (' || payment_intent || ') '
      || CASE WHEN bill_key IS NULL THEN 'outside billonce' ELSE 'for another period or series' END
    FROM planned JOIN billonce.strays USING (customer, amount_minor, currency)
    WHERE bill_key IS DISTINCT FROM key AND strays.status IN ('succeeded', 'processing')
      AND refunded_minor < amount_minor AND created_at > ${DUPLICATE_WINDOW_START}`,

  // A match that was itself held, and never released, vouches for nothing.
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
        AND (plan_bills.status <> 'held' OR bills.status NOT IN ('held', 'failed', 'cancelled', 'skipped'))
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
        AND NOT set_aside AND amount_minor > 0 AND ${WAS_BILLED}
      ORDER BY customer, currency, period DESC
    ) AS last USING (customer, currency)
    WHERE planned.amount_minor >= last.amount_minor * (SELECT factor FROM rules)
      AND planned.amount_minor - last.amount_minor >= ((SELECT rises FROM rules) -> currency)::bigint`,
};

function day(column: string): string {
  return `to_char(${column} AT TIME ZONE 'UTC', 'YYYY-MM-DD')`;
}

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
     UPDATE billonce.plan_bills SET status = 'held', cause = started.cause, reason = started.reason
     FROM started WHERE plan_id = $1 AND plan_bills.key = started.key`,
    [draft.planId, draft.series, draft.period, rules.largeAmountFactor, rules.smallRisesMinor],
  );
}
