import { type RunName, runLabel } from '../billing/run.js';
import {
  type Approval,
  activateRun,
  applyPlan,
  createRun,
  grantChanges,
  planStanding,
  refreshStatistics,
} from '../ledger/approval.js';
import { closeOvertakenBills } from '../ledger/closing.js';
import { inBulk } from '../ledger/plans/bulk.js';
import { billedSincePlanning } from '../ledger/plans/overtaken.js';
import { findRun, lockRun } from '../ledger/runs.js';
import type { Database, Queryable, Transaction } from '../platform/database.js';
import { DAY_MS } from '../platform/duration.js';
import { Refusal } from '../platform/errors.js';
import { type VaultClient, VaultError } from '../vault/client.js';
import { MAX_BILLS_PER_PAGE } from '../vault/protocol.js';
import { OVERRIDES } from './planning/guards.js';

/** The period's key outlasts the window, for bills that an outage has kept waiting. */
const KEY_GRACE_MS = 14 * DAY_MS;

/**
 * Makes a plan's rows the run's bills and the vault's grant. The vault goes first: a grant with no
 * bills behind it charges nobody, and running the plan again completes it. `precondition` runs
 * once no other approval of the period can, and throws to call this one off.
 */
export async function approvePlan(
  { database, vault }: { database: Database; vault: VaultClient },
  approval: Approval,
  precondition?: (transaction: Transaction) => Promise<void>,
): Promise<RunName> {
  const name = await requireCurrentPlan(database, approval.planId);
  await inBulk(database, async (transaction) => {
    await lockRun(transaction, name);
    await precondition?.(transaction);
    await requireCurrentPlan(transaction, approval.planId);
    await refuseIfOvertaken(transaction, approval.planId);
    const run = (await findRun(transaction, name)) ?? (await createRun(transaction, name));

    // What an earlier cancel has not reached yet must not be charged on the strength of this plan.
    let afterSeq: number | undefined = 0;
    while (afterSeq !== undefined) afterSeq = await closeOvertakenBills(transaction, run, afterSeq);

    await grantPlan(transaction, vault, name, approval).catch(refuseIfTooLarge);
    await applyPlan(transaction, run, approval.planId);
    if (!(await activateRun(transaction, run, approval))) {
      throw new Refusal(
        'Someone stopped the run while this plan was being approved. Ask them why.',
      );
    }
  });
  await refreshStatistics(database);
  return name;
}

export async function requireCurrentPlan(database: Queryable, planId: string): Promise<RunName> {
  const plan = await planStanding(database, planId);
  if (plan === undefined) throw new Refusal(`There is no plan ${planId} in this ledger.`);
  if (plan.supersededBy === null) return { series: plan.series, period: plan.period };
  throw new Refusal(
    `Plan ${planId} is superseded by ${plan.supersededBy}, a later plan for the same period. ` +
      'Run that one, or plan your file again.',
  );
}

/** The guards saw the ledger as it was at planning. Two plans made side by side saw nothing of each other. */
async function refuseIfOvertaken(transaction: Transaction, planId: string): Promise<void> {
  const customers = await billedSincePlanning(transaction, planId, {
    lookAlikes: OVERRIDES.allowLookAlikes.flag,
    references: OVERRIDES.allowReusedReferences.flag,
  });
  if (customers.length === 0) return;
  throw new Refusal(
    `Since plan ${planId} was made, the same amount or invoice has been billed elsewhere for ` +
      `${customers.join(', ')}. Nothing was charged. Plan the file again, and such bills are held.`,
  );
}

function refuseIfTooLarge(error: unknown): never {
  if (!(error instanceof VaultError) || error.code !== 'limit_exceeded') throw error;
  throw new Refusal(`${error.message} Nothing was charged. Bill the rest under another --series.`);
}

async function grantPlan(
  transaction: Transaction,
  vault: VaultClient,
  name: RunName,
  { planId, collectUntil }: Approval,
): Promise<void> {
  const grantId = runLabel(name);
  await vault.openGrant(grantId, {
    kind: 'payments',
    label: `${name.series}-billing-${name.period}`,
    expires_at: new Date(collectUntil.getTime() + KEY_GRACE_MS).toISOString(),
  });
  for await (const page of grantChanges(transaction, planId, MAX_BILLS_PER_PAGE)) {
    const stopped = page.filter(({ chargeable }) => !chargeable).map(({ key }) => key);
    const bills = page
      .filter(({ chargeable }) => chargeable)
      .map(({ key, customer, amountMinor, currency }) => ({
        key,
        customer,
        amount: amountMinor,
        currency,
      }));
    if (stopped.length > 0) await vault.withdrawGrantBills(grantId, stopped);
    if (bills.length > 0) await vault.putGrantBills(grantId, bills);
  }
}
