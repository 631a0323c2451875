import { type VaultClient, VaultError } from '../../vault/client.js';
import { refusalToApprovePlan } from '../approvals/second-person.js';
import { type RunName, runLabel } from '../domain/run.js';
import { inBulk, readByIndex } from '../ledger/bulk.js';
import { closeStoppedBills } from '../ledger/closing.js';
import { findRun, lockApprovals, lockRun } from '../ledger/runs.js';
import type { Database, Queryable, Transaction } from '../platform/database.js';
import { DAY_MS } from '../platform/duration.js';
import { Refusal } from '../platform/errors.js';
import { dropOutrankedRefunds } from '../refunds/outranked.js';
import { refuseOtherLength } from '../series/settings.js';
import {
  type Approval,
  activateRun,
  amendedElsewhere,
  applyPlan,
  createRun,
  lockAmendedBills,
  planStatus,
  recordApproval,
  refreshStatistics,
} from './approval-queries.js';
import { requireAsShown } from './as-shown.js';
import { decidePlan } from './decide-plan.js';
import { restoreGrant, syncGrant, withdrawFromGrant } from './grant.js';
import { missingPlan } from './missing-plan.js';

/** After an outage that ends this long past the window, a bill can still have all its retries. */
const KEY_GRACE_MS = 14 * DAY_MS;

/**
 * Makes a plan's rows the run's bills and the vault's grant, or neither. `precondition` runs once no
 * other approval of the period can, and throws to call this one off.
 */
export async function approvePlan(
  context: { database: Database; vault: VaultClient },
  approval: Approval,
  precondition?: (transaction: Transaction) => Promise<void>,
): Promise<RunName> {
  const { database, vault } = context;
  const { planId } = approval;
  const name = await requireCurrentPlan(database, planId);
  let undoGrant: (() => Promise<void>) | undefined;
  let billsAdded = 0;
  await inBulk(database, async (transaction) => {
    await readByIndex(transaction);
    await lockRun(transaction, name);
    // Approvals of different runs go one at a time from here, so that the later sees the earlier.
    await lockApprovals(transaction);
    await precondition?.(transaction);
    await requireCurrentPlan(transaction, planId);
    const refusal = await refusalToApprovePlan(transaction, planId, approval.actor);
    if (refusal) throw refusal;
    await refuseOtherLength(transaction, name);
    const run = (await findRun(transaction, name)) ?? (await createRun(transaction, name));

    // What an earlier cancel has not reached yet must not be charged on the strength of this plan.
    let afterSeq: number | undefined = 0;
    while (afterSeq !== undefined) afterSeq = await closeStoppedBills(transaction, run, afterSeq);
    do {
      const suspects = await decidePlan(transaction, planId);
      if (approval.shown) await requireAsShown(transaction, planId, approval.shown);
      refuseIfStale(planId, suspects);
    } while (!(await lockAmendedBills(transaction, planId)));
    billsAdded = await applyPlan(transaction, run, planId);
    await dropOutrankedRefunds(transaction, planId);
    await recordApproval(transaction, run, approval);

    // The vault goes last, so that nearly every failure comes before it is touched.
    const before = await vault.getGrant(runLabel(name));
    const restore = (): Promise<void> => restoreGrant(context, name, { planId }, before);
    // A closed grant may be reopened even if the answer is lost.
    if (before?.open === false) undoGrant = restore;
    await openGrant(vault, name, approval);
    undoGrant = restore;
    await syncGrant(transaction, vault, name, { planId }).catch(refuseIfTooLarge);
    for (const other of await amendedElsewhere(transaction, run, planId)) {
      await withdrawFromGrant(vault, other, other.keys);
    }
    if (!(await activateRun(transaction, run, approval))) {
      throw new Refusal(
        'Someone stopped the run while this plan was being approved. Ask them why.',
      );
    }
  }).catch(async (error: unknown) => {
    await undoGrant?.();
    throw error;
  });
  await refreshStatistics(database, billsAdded);
  return name;
}

export async function requireCurrentPlan(database: Queryable, planId: string): Promise<RunName> {
  const plan = await planStatus(database, planId);
  if (plan === undefined) throw await missingPlan(database, planId);
  if (plan.isOutdated) {
    throw new Refusal(
      `Plan ${planId} is from an older billonce, which did not keep its invoices. Plan the file again.`,
    );
  }
  if (plan.isUndone) {
    throw new Refusal(
      `Plan ${planId} was approved before its whole period was refunded, and would charge everyone ` +
        'a second time. Plan the file again.',
    );
  }
  if (plan.supersededBy === null) return { series: plan.series, period: plan.period };
  throw new Refusal(
    `Plan ${planId} is superseded by ${plan.supersededBy}, a later plan for the same period and customers. ` +
      'Run that one, or plan your file again.',
  );
}

/** The guards saw the ledger as it was at planning. Two plans made side by side saw nothing of each other. */
function refuseIfStale(planId: string, customers: string[]): void {
  if (customers.length === 0) return;
  throw new Refusal(
    `Since plan ${planId} was made, the same amount or invoice has been billed elsewhere for ` +
      `${customers.join(', ')}. Nothing was charged. Plan the file again, and such bills are held.`,
  );
}

function refuseIfTooLarge(error: unknown): never {
  if (!(error instanceof VaultError) || error.code !== 'limit_exceeded') throw error;
  throw new Refusal(`${error.message} Nothing was charged. Bill the rest in the next period.`);
}

async function openGrant(
  vault: VaultClient,
  name: RunName,
  { collectUntil, retryGapsMs }: Approval,
): Promise<void> {
  const graceMs = retryGapsMs.reduce((sum, gapMs) => sum + gapMs, KEY_GRACE_MS);
  await vault.openGrant(runLabel(name), {
    kind: 'payments',
    series: name.series,
    period: name.period,
    label: `${name.series}-billing-${name.period}`,
    expires_at: new Date(collectUntil.getTime() + graceMs).toISOString(),
  });
}
