import type { RunName } from '../domain/run.js';
import type { Transaction } from '../platform/database.js';
import type { PlanSummary } from './plan-summary.js';

export async function storeSummary(transaction: Transaction, summary: PlanSummary): Promise<void> {
  // In the order in which a discard takes them.
  await transaction.query('SELECT FROM billonce.plans WHERE id = $1 FOR KEY SHARE', [summary.id]);
  await lockSummaries(transaction, summary);
  await transaction.query(
    `INSERT INTO billonce.plan_summaries (plan_id, summary, summarized_at)
     SELECT id, $2, now() FROM billonce.plans WHERE id = $1 AND pruned_at IS NULL
     ON CONFLICT (plan_id) DO UPDATE SET summary = excluded.summary, summarized_at = now()`,
    [summary.id, summary],
  );
  await noteSuperseded(transaction, summary);
}

/** Finding this out may read a whole plan, so it is done whenever the period's plans change. */
export async function noteSuperseded(transaction: Transaction, name: RunName): Promise<void> {
  await lockSummaries(transaction, name);
  await transaction.query(
    `UPDATE billonce.plan_summaries SET superseded_by = billonce.superseded_by(plans)
     FROM billonce.plans WHERE id = plan_id AND id IN (
       SELECT id FROM billonce.plans AS open JOIN billonce.plan_summaries ON plan_id = id
       WHERE (series, period) = ($1, $2) AND rejected_by IS NULL
         AND NOT EXISTS (SELECT FROM billonce.run_events WHERE run_events.plan_id = open.id)
       -- A locked one is being discarded, by someone who waits for the lock above.
       FOR UPDATE OF plan_summaries SKIP LOCKED)`,
    [name.series, name.period],
  );
}

/** Of two plans that are made side by side, the later to get here sees both. */
export async function lockSummaries(
  transaction: Transaction,
  { series, period }: RunName,
): Promise<void> {
  await transaction.query('SELECT pg_advisory_xact_lock(hashtext($1))', [
    `billonce.plan_summaries ${series}:${period}`,
  ]);
}
