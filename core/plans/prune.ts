import type { RunName } from '../domain/run.js';
import { readByIndex } from '../ledger/bulk.js';
import { type Database, type Transaction, inTransaction } from '../platform/database.js';
import { DAY_MS } from '../platform/duration.js';
import { isApprovedSince } from '../schedules/periods.js';
import { deletePlanRows } from './delete-rows.js';
import { findPlans } from './plan-states.js';
import { lockSummaries, noteSuperseded } from './stored-summary.js';
import { plansAwaitingApproval } from './waiting-plans.js';

const KEPT_MS = 7 * DAY_MS;
const ROWS_PER_STEP = 10_000;

interface Candidate extends RunName {
  id: string;
  /** What the schedule that made it has recorded of its period. */
  outcome: string | null;
}

/**
 * Prunes the old plans that were neither approved nor rejected, and that nobody waits for. Each step
 * is a short transaction, and a later call goes on from wherever this one stops.
 */
export async function prunePlans(database: Database, stopping?: AbortSignal): Promise<void> {
  const { rows } = await database.query<Candidate>(
    `SELECT id, series, period, (SELECT min(outcome) FROM billonce.scheduled_plans WHERE plan_id = id) AS outcome
     FROM billonce.plans
     WHERE pruned_at IS NULL AND rejected_by IS NULL AND created_at < now() - $1 * interval '1 ms'
       AND NOT EXISTS (SELECT FROM billonce.run_events WHERE plan_id = plans.id)
     ORDER BY created_at`,
    [KEPT_MS],
  );
  for (const plan of rows) {
    if (stopping?.aborted) return;
    await inTransaction(database, (transaction) => markIfUnwanted(transaction, plan));
  }
  while (!stopping?.aborted && (await inTransaction(database, deleteSomeRows)));
}

async function markIfUnwanted(transaction: Transaction, plan: Candidate): Promise<void> {
  const { id, series, period, outcome } = plan;
  // An approval or a rejection holds this row until it commits, so the checks below see it.
  const { rowCount } = await transaction.query(
    'SELECT FROM billonce.plans WHERE id = $1 FOR UPDATE SKIP LOCKED',
    [id],
  );
  if (rowCount === 0) return;
  const [listed] = await findPlans(transaction, { id }, 1);
  if (listed?.state !== 'superseded' && listed?.state !== 'needless') return;
  const waiting = await plansAwaitingApproval(transaction, { series, period });
  if (waiting.some((each) => each.id === id)) return;
  if (outcome === 'planning' || outcome === 'retrying') return;
  if (outcome === 'waiting' && !(await isApprovedSince(transaction, id))) return;

  // Or two workers could each prune one of the two plans that supersede a third.
  await lockSummaries(transaction, plan);
  const before = await supersededPlans(transaction, plan);
  await transaction.query('SAVEPOINT unmarked');
  await transaction.query('UPDATE billonce.plans SET pruned_at = now() WHERE id = $1', [id]);
  // An earlier plan's amounts must not become approvable again, nor cease to be.
  if ((await supersededPlans(transaction, plan)) !== before) {
    await transaction.query('ROLLBACK TO unmarked');
    return;
  }
  await noteSuperseded(transaction, plan);
}

/** Which of the period's other plans are superseded. */
async function supersededPlans(
  transaction: Transaction,
  { id, series, period }: Candidate,
): Promise<string | null | undefined> {
  const { rows } = await transaction.query<{ ids: string | null }>(
    `SELECT string_agg(id, ' ' ORDER BY id) AS ids FROM billonce.plans
     WHERE (series, period) = ($2, $3) AND id <> $1 AND pruned_at IS NULL
       AND billonce.superseded_by(plans) IS NOT NULL`,
    [id, series, period],
  );
  return rows[0]?.ids;
}

/** False once nothing is left. The plan's own row stays, for the audit trail. */
async function deleteSomeRows(transaction: Transaction): Promise<boolean> {
  await readByIndex(transaction);
  const { rows } = await transaction.query<{ id: string }>(
    `SELECT id FROM billonce.plans WHERE pruned_at IS NOT NULL
       AND (EXISTS (SELECT FROM billonce.plan_customers WHERE plan_id = id OFFSET 0)
         OR EXISTS (SELECT FROM billonce.plan_bills WHERE plan_id = id OFFSET 0))
     LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED`,
  );
  if (rows[0] === undefined) return false;
  await deletePlanRows(transaction, rows[0].id, ROWS_PER_STEP);
  return true;
}
