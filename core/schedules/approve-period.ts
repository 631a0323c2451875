import { VaultError } from '../../vault/client.js';
import { type RunName, runLabel } from '../domain/run.js';
import { findRun, lockRun } from '../ledger/runs.js';
import { approvePlan } from '../plans/approve.js';
import { type Transaction, inTransaction } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { approvalTerms } from '../series/settings.js';
import {
  type Claim,
  type PeriodRecord,
  SCHEDULE,
  claimedPeriod,
  planApprovedBySchedule,
} from './periods.js';
import { type PeriodContext, leftToOperator } from './plan-period.js';

export interface PeriodApproval {
  claim: Claim;
  planId: string;
  batched: boolean;
}

/** Approves only a period that has no run, so it can never restart or change one. Safe to repeat. */
export async function approvePeriod(
  context: PeriodContext,
  { claim, planId, batched }: PeriodApproval,
): Promise<PeriodRecord> {
  const { database } = context;
  const approval = {
    planId,
    actor: SCHEDULE,
    batched,
    watchDeclines: true,
    ...(await approvalTerms(context, claim)),
  };
  const requireUntouched = async (transaction: Transaction): Promise<void> => {
    if (await findRun(transaction, claim)) throw new Refusal('The period has a run already.');
    const claimed = await claimedPeriod(transaction, claim);
    if (claimed?.approvablePlanId !== planId) throw new Refusal('The period was called off.');
  };
  try {
    await approvePlan(context, approval, requireUntouched);
    return { outcome: 'approved', planId };
  } catch (error) {
    const isVerdict = error instanceof VaultError && error.status >= 400 && error.status < 500;
    if (!isVerdict && !(error instanceof Refusal)) throw error;

    await closeUnusedGrant(context, claim);
    const run = await findRun(database, claim);
    if (!run) {
      const reason = isVerdict ? `the vault refused: ${error.message}` : error.message;
      return { outcome: 'waiting', planId, reason };
    }
    const approved = await planApprovedBySchedule(database, claim);
    return approved ? { outcome: 'approved', planId: approved } : leftToOperator(run);
  }
}

/** The vault takes bills a page at a time, so it may hold some. Only an operator reopens the grant. */
async function closeUnusedGrant({ database, vault }: PeriodContext, name: RunName): Promise<void> {
  await inTransaction(database, async (transaction) => {
    // Under the lock, a grant with no run cannot be one that an operator is approving.
    await lockRun(transaction, name);
    if (await findRun(transaction, name)) return;
    if ((await vault.getGrant(runLabel(name)))?.open) await vault.closeGrant(runLabel(name));
  });
}
