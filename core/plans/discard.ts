import type { RunName } from '../domain/run.js';
import { type Database, inTransaction } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { deletePlanRows } from './delete-rows.js';
import { missingPlan, refuseIfPruned } from './missing-plan.js';
import { wasApproved } from './review.js';
import { noteSuperseded } from './stored-summary.js';

/** Drops a plan that was never approved. Any that it superseded is current again. */
export function discardPlan(database: Database, planId: string): Promise<RunName> {
  return inTransaction(database, async (transaction) => {
    await refuseIfPruned(transaction, planId);
    // An approval holds this row, so the check below sees it.
    const {
      rows: [name],
    } = await transaction.query<RunName & { isRejected: boolean }>(
      `DELETE FROM billonce.plans WHERE id = $1
       RETURNING series, period, rejected_by IS NOT NULL AS "isRejected"`,
      [planId],
    );
    if (name === undefined) throw await missingPlan(transaction, planId);
    // The rejection is what keeps a schedule from approving the same rows.
    if (name.isRejected)
      throw new Refusal(`Plan ${planId} has been rejected, and stays on record.`);
    if (await wasApproved(transaction, planId)) {
      throw new Refusal(
        `Plan ${planId} has been approved, so it stays. To stop its bills, cancel or skip them.`,
      );
    }
    await deletePlanRows(transaction, planId);
    await transaction.query(
      `UPDATE billonce.scheduled_plans
       SET outcome = 'refused', plan_id = NULL, reason = 'its plan was discarded', recorded_at = now()
       WHERE plan_id = $1 AND outcome = 'waiting'`,
      [planId],
    );
    await noteSuperseded(transaction, name);
    return name;
  });
}
