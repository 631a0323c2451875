import { executeChild, getExternalWorkflowHandle, workflowInfo } from '@temporalio/workflow';
import pLimit from 'p-limit';
import type { AttemptResult } from '../core/collection/collect-bill.js';
import { type DueBill, type Page, type PageEnd, workThroughPage } from '../core/collection/page.js';
import { activities } from './activities.js';
import { billCustomer } from './bill-customer.js';
import { leaveForNextPass } from './child-failure.js';
import { pageStartedSignal, searchAttributesOf } from './messages.js';

/** Gives each due bill of a page its turn: in a child of its own, or batched until it meets a fault. */
export async function billPage(page: Page): Promise<PageEnd> {
  if (!page.batched) return childForEach(page, await activities.readPage(page));

  const { faulted, ...end } = await activities.collectBatch(page);
  return end.runStopped || end.spike ? end : childForEach(page, faulted);
}

function childForEach(page: Page, bills: DueBill[]): Promise<PageEnd> {
  const attemptBill = (bill: DueBill): Promise<AttemptResult> => childFor(page, bill);
  return workThroughPage(page, bills, { admit: pLimit(page.width), attemptBill, letNextPageStart });
}

async function childFor(page: Page, { key, attempt, customer }: DueBill): Promise<AttemptResult> {
  const turn = await executeChild(billCustomer, {
    args: [{ key, attempt }],
    workflowId: `${runWorkflowId()}:${customer}:attempt-${attempt}`,
    typedSearchAttributes: searchAttributesOf(page, customer),
    staticSummary: `Attempt ${attempt} for \`${customer}\`, ${page.period}`,
  }).catch(leaveForNextPass);
  return turn ?? {};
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
