import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import { ChildWorkflowFailure, log } from '@temporalio/workflow';

/**
 * A child that was terminated, or whose twin from before a reset is still running, loses nothing:
 * its bills stay due in the ledger, and the next sweep finds them.
 */
export function leaveForNextPass(error: unknown): undefined {
  if (
    error instanceof ChildWorkflowFailure ||
    error instanceof WorkflowExecutionAlreadyStartedError
  ) {
    log.warn('A child did not finish; its bills stay due', { reason: error.message });
    return undefined;
  }
  throw error;
}
