import { VaultError } from '../../vault/client.js';
import type { Context } from '../context.js';
import { type RunName, runLabel } from '../domain/run.js';
import { BILLONCE, RESTORED, changeRunState, findRun, haltForApproval } from '../ledger/runs.js';
import { Refusal } from '../platform/errors.js';
import { confirmAccount } from '../reconciliation/account.js';
import { earliestPaymentMs, matchPayments } from '../reconciliation/match-payments.js';
import { searchStripe } from '../reconciliation/search-stripe.js';
import { Blocked } from '../stripe/answer.js';
import { isFirmRefusal } from '../stripe/gateway.js';
import { findOwnedRun, markVerified, needsSearch } from './owning-workflow.js';

/** Gives the key's id. The key itself never leaves the worker's memory. */
export async function mintPeriodKey(context: Context, name: RunName): Promise<string | undefined> {
  if ((await findRun(context.database, name))?.state !== 'active') return undefined;
  return haltingIfBlocked(context, name, async () => {
    await confirmAccount(context.database, await context.vault.info(), () => context.gateway);
    return context.gateway.mint({ grantId: runLabel(name) });
  });
}

/**
 * Finds the period's PaymentIntents that the ledger does not hold, as after its loss or a restore,
 * and matches them to their bills. The ledger allows no charge until this is done.
 */
export async function matchEarlierPayments(context: Context, name: RunName): Promise<void> {
  const { database, gateway } = context;
  const run = await findOwnedRun(database, name);
  if (run === undefined || !needsSearch(run)) return;

  await haltingIfBlocked(context, name, async () => {
    await searchStripe(database, gateway, earliestPaymentMs(run));
    await matchPayments(context, run, {
      unpaid: 'match_or_cancel',
      // In a run that was searched before, an unknown payment means that the ledger was restored.
      onPaying: async () => {
        if (run.verifiedIn !== null) await haltForApproval(database, run, RESTORED);
      },
    });
    await markVerified(database, run);
  });
}

async function haltingIfBlocked<Result>(
  { database }: Context,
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
