import type { Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';

/** Says why a plan was not found. */
export async function missingPlan(database: Queryable, planId: string): Promise<Refusal> {
  return (
    (await prunedPlan(database, planId)) ??
    new Refusal(
      `There is no plan ${planId} in this ledger. It may have been discarded.`,
      [],
      'not_found',
    )
  );
}

export async function refuseIfPruned(database: Queryable, planId: string): Promise<void> {
  const refusal = await prunedPlan(database, planId);
  if (refusal) throw refusal;
}

async function prunedPlan(database: Queryable, planId: string): Promise<Refusal | undefined> {
  const { rows } = await database.query<{ day: string }>(
    `SELECT to_char(pruned_at AT TIME ZONE 'UTC', 'YYYY-MM-DD') AS day FROM billonce.plans
     WHERE id = $1 AND pruned_at IS NOT NULL`,
    [planId],
  );
  if (rows[0] === undefined) return undefined;
  return new Refusal(
    `Plan ${planId} was pruned on ${rows[0].day}: it was never approved, and other plans had taken ` +
      'its place. To bill its rows, plan the file again.',
    [],
    'not_found',
  );
}
