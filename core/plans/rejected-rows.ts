import type { Run } from '../ledger/runs.js';
import type { Queryable } from '../platform/database.js';

/** Adds `rows` (plan_id, customer, amount_minor, currency, details, status, reason) to run `$1`. */
function insertRejected(rows: string): string {
  return `
    INSERT INTO billonce.bills (key, run_id, customer, set_aside, plan_id, amount_minor, currency,
      details, status, reason, due_at, version)
    SELECT named.key, runs.id, customer, true, plan_id, amount_minor, currency, details, status,
      rows.reason, CASE status WHEN 'held' THEN timestamptz 'infinity' END,
      -- A row that takes an earlier one's place goes on with its history.
      coalesce((SELECT max(version) FROM billonce.bill_history WHERE bill_key = named.key), 0)
    FROM ${rows} AS rows JOIN billonce.runs ON runs.id = $1,
      LATERAL (SELECT billonce.set_aside_key(series, period,
        customer || coalesce(details ->> 'references', ''), currency)) AS named (key)
    ON CONFLICT DO NOTHING`;
}

/** Stores the plan's rejected rows, in place of the earlier rows that they restate. */
export async function rejectPlanRows(database: Queryable, run: Run, planId: string): Promise<void> {
  await database.query(
    `DELETE FROM billonce.bills AS earlier
     USING billonce.plan_effects AS planned, unnest(ARRAY[planned.customer, planned.label]) AS name
     WHERE earlier.run_id = $1 AND earlier.set_aside AND planned.plan_id = $2
       AND earlier.customer = name AND (effect <> 'unchanged' OR name <> planned.customer)
       AND coalesce(planned.details -> 'references', '[]')
         @> coalesce(earlier.details -> 'references', '[]')
       -- A row that an operator has dealt with does not come back with the same file.
       AND NOT (earlier.status = 'skipped' AND earlier.amount_minor = planned.amount_minor
         AND (planned.set_aside OR effect IN ('too_late', 'drops')))`,
    [run.id, planId],
  );
  await database.query(
    insertRejected(`(
      SELECT plan_id, customer, amount_minor, currency, details,
        status_after AS status, reason_after AS reason
      FROM billonce.plan_effects
      WHERE plan_id = $2 AND (set_aside OR effect IN ('too_late', 'drops')))`),
    [run.id, planId],
  );
}

/** Keeps in sight each correction whose bill was paid, on the old terms, before it took effect. */
export async function rejectLateCorrections(database: Queryable, run: Run): Promise<void> {
  await database.query(
    `WITH late AS (
       SELECT key, customer, terms ->> 'planId' AS plan_id, terms ->> 'currency' AS currency,
         (terms ->> 'amountMinor')::bigint AS amount_minor, terms -> 'details' AS details,
         'held' AS status, to_jsonb('the customer paid another amount before this one took effect: '
           || 'bill what is still owed under another --series, then skip this row'::text) AS reason,
         (terms -> 'amountMinor', terms ->> 'currency') <> (to_jsonb(amount_minor), currency) AS differs
       FROM billonce.bills, LATERAL (SELECT closing -> 'terms') AS correction (terms)
       WHERE run_id = $1 AND closing IS NOT NULL AND due_at IS NULL
     ), cleared AS (
       UPDATE billonce.bills SET version = version + 1, closing = NULL
       WHERE key = ANY (ARRAY(SELECT key FROM late))
     ) ${insertRejected('(SELECT * FROM late WHERE differs)')}`,
    [run.id],
  );
}
