import { type RunName, runLabel } from '../core/domain/run.js';
import {
  BILLONCE,
  RESTORED,
  changeRunState,
  findRun,
  haltForApproval,
} from '../core/ledger/runs.js';
import { Refusal } from '../core/platform/errors.js';
import { confirmAccount } from '../core/reconciliation/account.js';
import { earliestPaymentMs, matchPayments } from '../core/reconciliation/match-payments.js';
import { searchStripe } from '../core/reconciliation/search-stripe.js';
import { findOwnedRun, markVerified, needsSearch } from '../core/runs/owning-workflow.js';
import { Blocked } from '../core/stripe/answer.js';
import { isFirmRefusal } from '../core/stripe/gateway.js';
import { VaultError } from '../vault/client.js';
import type { ActivityContext } from './context.js';

/** Gives the key's id. The key itself never leaves the worker's memory. */
export async function mintPeriodKey(
  context: ActivityContext,
  name: RunName,
): Promise<string | undefined> {
  if ((await findRun(context.database, name))?.state !== 'active') return undefined;
  return haltingIfBlocked(context, name, async () => {
    await confirmAccount(context.database, await context.vault.info(), () => context.gateway);
    return context.gateway.mint({ grantId: runLabel(name) });
  });
}

/**
 * Finds the period's PaymentIntents that the ledger does not hold, as after its loss or a restore,
 * and gives them back to their bills. Until this is done the ledger lets nothing be charged.
 */
export async function adoptEarlierPayments(context: ActivityContext, name: RunName): Promise<void> {
  const { database, gateway } = context;
  const run = await findOwnedRun(database, name);
  if (run === undefined || !needsSearch(run)) return;

  await haltingIfBlocked(context, name, async () => {
    await searchStripe(database, gateway, earliestPaymentMs(run));
    await matchPayments(context, run, {
      unpaidToo: true,
      // If nobody restarted the run, a payment that it does not know means a restore.
      onPaying: async () => {
        if (run.verifiedIn !== null) await haltForApproval(database, run, RESTORED);
      },
    });
    await markVerified(database, run);
  });
}

async function haltingIfBlocked<Result>(
  { database }: ActivityContext,
  name: RunName,
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await work();
  } catch (error) {
    const isFirm =
      error instanceof Blocked ||
      error instanceof Refusal ||
      (error instanceof VaultError && isFirmRefusal(error));
    const by = isFirm && { actor: BILLONCE, reason: error.message };
    if (by && (await changeRunState(database, name, 'halt', by))) return undefined;
    throw error;
  }
}
