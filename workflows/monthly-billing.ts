import { CancellationScope, continueAsNew, workflowInfo } from '@temporalio/workflow';
import { activities } from './activities.js';
import { Controls } from './controls.js';
import { LedgerView } from './ledger-view.js';
import type { BillingInput } from './messages.js';
import { PassRunner } from './pass.js';

const HISTORY_LIMIT = 3000;
/** Between two sweeps, so that a bill that stays due cannot spin the workflow. */
const BREATHER_MS = 1000;

/**
 * Drives one series and period until every bill is final. All that it does follows from the
 * ledger, so terminating or resetting it loses nothing.
 */
export async function monthlyBilling(input: BillingInput): Promise<void> {
  const { series, period, historyLimit = HISTORY_LIMIT } = input;
  const run = { series, period };
  const controls = new Controls(run);
  const ledger = new LedgerView(run, input.seenRevision ?? 0);
  const passes = new PassRunner(ledger);
  const historyIsLong = (): boolean => workflowInfo().historyLength > historyLimit;
  let afterSeq = input.afterSeq ?? 0;
  let justSwept = false;

  // Cancelling the workflow means `cancel`: what is in flight must still finish and be recorded.
  await CancellationScope.nonCancellable(async () => {
    for (;;) {
      await controls.catchUp();
      if (historyIsLong()) {
        const { seenRevision } = ledger;
        await continueAsNew<typeof monthlyBilling>({ ...input, seenRevision, afterSeq });
      }

      const survey = await ledger.survey();
      switch (survey?.next) {
        case 'prepare':
          await activities.mintPeriodKey(run);
          await activities.adoptEarlierPayments(run);
          break;
        case 'collect':
          if (justSwept) await controls.sleep(BREATHER_MS);
          afterSeq = await passes.sweep(afterSeq, historyIsLong);
          break;
        case 'close':
          await activities.closeBills(run);
          break;
        case 'wait':
          await controls.sleep(survey.waitMs);
          break;
        case 'finish':
          await activities.reconcileRun(run);
          if ((await activities.finishRun(run)) && !controls.woken) return;
          break;
        case undefined:
          if (!controls.woken) return;
      }
      justSwept = survey?.next === 'collect';
    }
  });
}
