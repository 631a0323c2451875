import type { StripeEvent } from '../domain/stripe-event.js';
import type { Queryable } from '../platform/database.js';

/** A bill keeps the method that planning found for as long as Stripe's events show no change. */

export interface MethodCheck {
  planId: string;
  /** Events from this time on have yet to be read. */
  sinceMs: number;
  startedAtMs: number;
  /** As text, which keeps its microseconds. */
  runChangedAt: string;
}

export async function startMethodCheck(
  database: Queryable,
  planId: string,
): Promise<MethodCheck | undefined> {
  // Approving a plan again stores its methods again, so the check then starts from the beginning.
  const { rows } = await database.query<{ since: Date; now: Date; runChangedAt: string }>(
    `SELECT CASE WHEN run_changed_at = changed_at THEN started_at ELSE looked_up_at END AS since,
       now(), changed_at::text AS "runChangedAt"
     FROM billonce.method_checks JOIN billonce.plans ON plans.id = plan_id
     JOIN billonce.runs USING (series, period) WHERE plan_id = $1`,
    [planId],
  );
  if (rows[0] === undefined) return undefined;
  const { since, now, runChangedAt } = rows[0];
  return { planId, sinceMs: since.getTime(), startedAtMs: now.getTime(), runChangedAt };
}

export async function finishMethodCheck(database: Queryable, check: MethodCheck): Promise<void> {
  await database.query(
    `UPDATE billonce.method_checks SET (started_at, finished_at, run_changed_at) = ($2, now(), $3)
     WHERE plan_id = $1`,
    [check.planId, new Date(check.startedAtMs), check.runChangedAt],
  );
}

/** Has these customers' bills look their method up again. An attempt in flight keeps its own. */
export async function forgetChangedMethods(
  database: Queryable,
  changes: Pick<StripeEvent, 'subject' | 'claim'>[],
): Promise<void> {
  if (changes.length === 0) return;
  await forgetMethods(
    database,
    `JOIN json_to_recordset($1) AS changes (subject text, claim text) ON customer = subject
     WHERE NOT set_aside AND payment_method IS DISTINCT FROM claim`,
    JSON.stringify(changes),
  );
}

export async function forgetPlannedMethods(database: Queryable, planId: string): Promise<void> {
  await forgetMethods(database, 'WHERE plan_id = $1', planId);
}

async function forgetMethods(database: Queryable, chosen: string, value: string): Promise<void> {
  await database.query(
    `UPDATE billonce.bills SET version = version + 1, payment_method = NULL
     WHERE key = ANY (ARRAY(
       SELECT key FROM billonce.bills ${chosen}
         AND payment_method IS NOT NULL AND (status = 'pending' OR billonce.is_waiting(status))
       ORDER BY key FOR UPDATE OF bills))`,
    [value],
  );
}
