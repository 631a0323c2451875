import { condition, continueAsNew, setHandler, workflowInfo } from '@temporalio/workflow';
import type { RunName } from '../core/domain/run.js';
import { activities } from './activities.js';
import { wakeSignal } from './messages.js';

const HISTORY_LIMIT = 3000;

export interface RefundInput extends RunName {
  /** The length of history at which the workflow continues as new. */
  historyLimit?: number;
}

/**
 * Drives a period's refunds until each is final. All that it does follows from the ledger, so
 * terminating or resetting it loses nothing.
 */
export async function refundPayments(input: RefundInput): Promise<void> {
  const { series, period, historyLimit = HISTORY_LIMIT } = input;
  const run = { series, period };
  let wakes = 0;
  const countWake = (): void => {
    wakes += 1;
  };
  setHandler(wakeSignal, countWake, {
    description: 'Read the ledger again now. Takes no input.',
  });

  let moreAreDue = false;
  while (workflowInfo().historyLength <= historyLimit) {
    const wakesBefore = wakes;
    const woken = (): boolean => wakes > wakesBefore;
    const survey = moreAreDue ? undefined : await activities.surveyRefunds(run);
    if (survey?.next === 'wait') await condition(woken, survey.waitMs);
    else if (survey?.next !== 'finish') moreAreDue = await activities.refundPage(run);
    else if ((await activities.finishRefunds(run)) && !woken()) return;
  }
  await continueAsNew<typeof refundPayments>(input);
}
