import { continueAsNew } from '@temporalio/workflow';
import { activities } from './activities.js';
import { LedgerLoop } from './ledger-loop.js';
import type { LoopInput } from './messages.js';

const { surveyRefunds: nextAction, refundPage, finishRefunds } = activities;

/**
 * Makes a period's refunds until each is final. The ledger decides each action, so terminating or
 * resetting this workflow loses nothing.
 */
export async function refundPayments(input: LoopInput): Promise<void> {
  const run = { series: input.series, period: input.period };
  const loop = new LedgerLoop(input.historyLimit);

  let moreAreDue = false;
  while (await loop.next()) {
    const action = moreAreDue ? ({ next: 'refund' } as const) : await nextAction(run);
    switch (action.next) {
      case 'refund':
        moreAreDue = await refundPage(run);
        break;
      case 'wait':
        await loop.sleep(action.waitMs);
        break;
      case 'finish':
        if ((await finishRefunds(run)) && !loop.woken) return;
    }
  }
  await continueAsNew<typeof refundPayments>(input);
}
