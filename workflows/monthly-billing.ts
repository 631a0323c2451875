import { CancellationScope, continueAsNew } from '@temporalio/workflow';
import { activities } from './activities.js';
import { acceptCommands } from './commands.js';
import { LedgerLoop } from './ledger-loop.js';
import { LedgerView } from './ledger-view.js';
import type { BillingInput } from './messages.js';
import { PassRunner } from './pass.js';

const {
  mintPeriodKey,
  adoptEarlierPayments: matchEarlierPayments,
  closeBills,
  reconcileRun,
  finishRun,
} = activities;

/**
 * Collects one series and period until every bill is final. The ledger decides each action, so
 * terminating or resetting this workflow loses nothing.
 */
export async function monthlyBilling(input: BillingInput): Promise<void> {
  const run = { series: input.series, period: input.period };
  const loop = new LedgerLoop(input.historyLimit);
  acceptCommands(run, loop);
  const ledger = new LedgerView(run, input.seenRevision);
  const passes = new PassRunner(ledger, loop, input.afterSeq);

  // Cancelling the workflow means `cancel`: charges in flight must still finish and be recorded.
  await CancellationScope.nonCancellable(async () => {
    while (await loop.next()) {
      const action = await ledger.nextAction();
      switch (action?.next) {
        // Before any charge: get the period's key, and find what Stripe has already collected.
        case 'prepare':
          await mintPeriodKey(run);
          await matchEarlierPayments(run);
          break;
        // Each due bill gets one attempt: reserve, charge, confirm.
        case 'collect':
          await passes.collectDueBills();
          break;
        // Bills wait for a retry, a bank, a customer or an operator.
        case 'wait':
          await loop.sleep(action.waitMs);
          break;
        // The run was cancelled, or its collection window has ended.
        case 'close':
          await closeBills(run);
          break;
        // Every bill is final: check the ledger against Stripe, and close the grant.
        case 'finish':
          await reconcileRun(run);
          if ((await finishRun(run)) && !loop.woken) return;
          break;
        // The ledger has no such run.
        case undefined:
          if (!loop.woken) return;
      }
    }
    const position = { seenRevision: ledger.seenRevision, afterSeq: passes.afterSeq };
    await continueAsNew<typeof monthlyBilling>({ ...input, ...position });
  });
}
