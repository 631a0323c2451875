import { condition, setHandler, workflowInfo } from '@temporalio/workflow';
import { wakeSignal } from './messages.js';

const HISTORY_LIMIT = 3000;

/**
 * The loop of a workflow that the ledger drives: read the next action, take it, and read again.
 * Runs and refunds both use it.
 */
export class LedgerLoop {
  /** The number of the present iteration. */
  iteration = 0;
  /** The ledger may have changed since this iteration read it, so do not sleep or end. */
  woken = false;
  /** A signal's command is being written to the ledger. The next iteration waits for it. */
  committing = false;

  constructor(private readonly historyLimit = HISTORY_LIMIT) {
    setHandler(wakeSignal, () => void (this.woken = true), {
      description: 'Read the ledger again now. Takes no input.',
    });
  }

  get historyIsFull(): boolean {
    return workflowInfo().historyLength > this.historyLimit;
  }

  /** Begins an iteration. False if the workflow must continue as new instead. */
  async next(): Promise<boolean> {
    await condition(() => !this.committing);
    this.woken = false;
    this.iteration += 1;
    return !this.historyIsFull;
  }

  async sleep(durationMs: number): Promise<void> {
    await condition(() => this.woken, durationMs, { summary: 'Until work is due, or a signal' });
  }
}
