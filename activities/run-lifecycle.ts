import { log } from '@temporalio/activity';
import { RUN_COMMANDS, type RunCommand, type RunName, runLabel } from '../core/domain/run.js';
import { closeStoppedBills } from '../core/ledger/closing.js';
import { BILLONCE, changeRunState, findRun, lockRun } from '../core/ledger/runs.js';
import { totalsOf } from '../core/ledger/totals.js';
import { inTransaction } from '../core/platform/database.js';
import { reconcile } from '../core/reconciliation/reconcile.js';
import { markFinished } from '../core/runs/owning-workflow.js';
import { Blocked } from '../core/stripe/answer.js';
import type { ActivityContext } from './context.js';

/** Commits a command that came as a bare signal, such as one from the Temporal UI. */
export async function obeyCommand(
  { database, vault }: ActivityContext,
  name: RunName,
  command: RunCommand,
): Promise<void> {
  if (!RUN_COMMANDS.includes(command)) return;
  const by = { actor: 'a Temporal signal' };
  try {
    if (command === 'revoke') await vault.closeGrant(runLabel(name));
  } finally {
    // With the vault out of reach, the ledger still stops the run while this is retried.
    await changeRunState(database, name, command, by, 'signal');
  }
}

export async function pauseOnSpike(
  { database }: ActivityContext,
  name: RunName,
  spike: string,
): Promise<void> {
  const run = await findRun(database, name);
  if (run === undefined || !(await totalsOf(database, run)).counts.pending) return;
  await changeRunState(database, name, 'pause', { actor: BILLONCE, reason: spike });
}

/** Stops collecting the bills that a cancel or the end of the collection window has overtaken. */
export async function closeBills({ database }: ActivityContext, name: RunName): Promise<void> {
  const run = await findRun(database, name);
  let afterSeq: number | undefined = 0;
  while (run !== undefined && afterSeq !== undefined) {
    const from: number = afterSeq;
    afterSeq = await inTransaction(database, async (transaction) => {
      await lockRun(transaction, run);
      return closeStoppedBills(transaction, run, from);
    });
  }
}

/** A run that may not read Stripe still ends; `status` then says that it is not reconciled. */
export async function reconcileRun(context: ActivityContext, name: RunName): Promise<void> {
  const run = await findRun(context.database, name);
  try {
    if (run !== undefined) await reconcile(context, run);
  } catch (error) {
    if (!(error instanceof Blocked)) throw error;
    log.warn('The run ends without being reconciled', { reason: error.message });
  }
}

/** Closes the period's grant if every bill is still final, and says whether it was. */
export function finishRun({ database, vault }: ActivityContext, name: RunName): Promise<boolean> {
  return inTransaction(database, async (transaction) => {
    await lockRun(transaction, name);
    const run = await findRun(transaction, name);
    if (run === undefined || !(await markFinished(transaction, run))) return false;
    await vault.closeGrant(runLabel(name));
    return true;
  });
}
