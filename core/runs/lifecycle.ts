import type { Context } from '../context.js';
import { RUN_COMMANDS, type RunCommand, type RunName, runLabel } from '../domain/run.js';
import { closeStoppedBills } from '../ledger/closing.js';
import { BILLONCE, changeRunState, findRun, lockRun } from '../ledger/runs.js';
import { totalsOf } from '../ledger/totals.js';
import { bugReason, isBug } from '../platform/bugs.js';
import { inTransaction } from '../platform/database.js';
import { reconcile } from '../reconciliation/reconcile.js';
import { Blocked } from '../stripe/answer.js';
import { markFinished } from './owning-workflow.js';

/** Commits a command that came only as a signal, such as one from the Temporal UI. */
export async function applyCommand(
  { database, vault }: Context,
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
  { database }: Context,
  name: RunName,
  spike: string,
): Promise<void> {
  const run = await findRun(database, name);
  if (run === undefined || !(await totalsOf(database, run)).counts.pending) return;
  await changeRunState(database, name, 'pause', { actor: BILLONCE, reason: spike });
}

/** Stops collecting the unpaid bills of a run that is cancelled, or whose collection window has ended. */
export async function closeBills({ database }: Context, name: RunName): Promise<void> {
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

/** If Stripe is blocked, gives the reason. The run still ends, and `status` shows it unreconciled. */
export async function reconcileRun(context: Context, name: RunName): Promise<string | undefined> {
  const run = await findRun(context.database, name);
  try {
    if (run !== undefined) await reconcile(context, run);
    return undefined;
  } catch (error) {
    if (error instanceof Blocked) return error.message;
    throw error;
  }
}

/** Closes the period's grant if every bill is still final, and says whether it was. */
export function finishRun({ database, vault }: Context, name: RunName): Promise<boolean> {
  return inTransaction(database, async (transaction) => {
    await lockRun(transaction, name);
    const run = await findRun(transaction, name);
    if (run === undefined || !(await markFinished(transaction, run))) return false;
    await vault.closeGrant(runLabel(name));
    return true;
  });
}

/** Halts the run on a bug. The activity still fails and is retried, so an upgrade lets it go on. */
export function haltingOnBug<Name extends RunName, Rest extends unknown[], Result>(
  activity: (context: Context, name: Name, ...rest: Rest) => Promise<Result>,
): typeof activity {
  return (context, name, ...rest) =>
    activity(context, name, ...rest).catch(async (error: unknown) => {
      const by = { actor: BILLONCE, reason: bugReason(error) };
      if (isBug(error)) await changeRunState(context.database, name, 'halt', by);
      throw error;
    });
}
