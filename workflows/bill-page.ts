import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import {
  ChildWorkflowFailure,
  type ChildWorkflowHandle,
  getExternalWorkflowHandle,
  log,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import pLimit from 'p-limit';
import type { AttemptResult } from '../core/collection/collect-bill.js';
import { type DueBill, type Page, type PageEnd, workThroughPage } from '../core/collection/page.js';
import { activities } from './activities.js';
import { billCustomer } from './bill-customer.js';
import { ChildPacer } from './child-pacer.js';
import { pageStartedSignal, searchAttributesOf } from './messages.js';

/** Attempts each due bill of a page in a child workflow. Batched, only a bill with a fault gets one. */
export async function billPage(page: Page): Promise<PageEnd> {
  if (!page.batched) return childForEach(page, await activities.readPage(page));

  const { faulted, ...end } = await activities.collectBatch(page);
  return end.runStopped || end.spike ? end : childForEach(page, faulted);
}

function childForEach(page: Page, bills: DueBill[]): Promise<PageEnd> {
  const pacer = new ChildPacer();
  const attemptBill = (bill: DueBill): Promise<AttemptResult> => childFor(page, bill, pacer);
  return workThroughPage(page, bills, { admit: pLimit(page.width), attemptBill, letNextPageStart });
}

async function childFor(
  page: Page,
  { key, attempt, customer }: DueBill,
  pacer: ChildPacer,
): Promise<AttemptResult> {
  const start = (): Promise<ChildWorkflowHandle<typeof billCustomer>> =>
    startChild(billCustomer, {
      args: [{ key, attempt }],
      workflowId: `${runWorkflowId()}:${customer}:attempt-${attempt}`,
      typedSearchAttributes: searchAttributesOf(page, customer),
      staticSummary: `Attempt ${attempt} for \`${customer}\`, ${page.period}`,
    });
  return (await pacer.run(start).catch(leaveForNextPass)) ?? {};
}

function runWorkflowId(): string {
  const { parent, workflowId } = workflowInfo();
  return parent?.workflowId ?? workflowId;
}

async function letNextPageStart({ afterSeq }: Page): Promise<void> {
  // If the parent is gone, there is no next page to start.
  await getExternalWorkflowHandle(runWorkflowId())
    .signal(pageStartedSignal, afterSeq)
    .catch(() => undefined);
}

/**
 * A child may be terminated, or its id still be in use from before a reset. Nothing is lost: its
 * bills stay due in the ledger, and the next pass finds them.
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
