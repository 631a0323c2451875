import { cancellationSignal } from '@temporalio/activity';
import pLimit from 'p-limit';
import { collectBill } from '../billing/collect-bill.js';
import { type DueBill, type Page, type PageEnd, workThroughPage } from '../billing/page.js';
import { dueBills } from '../ledger/due-bills.js';
import { billSteps } from './bill-steps.js';
import type { ActivityContext } from './context.js';

export interface PageActivities {
  readPage: (page: Page) => Promise<DueBill[]>;
  collectBatch: (page: Page) => Promise<PageEnd & { faulted: DueBill[] }>;
}

/** In an outage every bill faults. The rest of the page then stays due, and starts no children. */
const MAX_FAULTED = 200;

export function pageActivities(context: ActivityContext): PageActivities {
  const steps = billSteps(context);
  // One queue for all of this worker's pages, so that a page fills the room that the last one leaves.
  const admit = pLimit(1);

  function readPage(page: Page): Promise<DueBill[]> {
    return dueBills(context.database, page, { ...page, limit: page.size });
  }

  async function collectBatch(page: Page): ReturnType<PageActivities['collectBatch']> {
    const signals = [cancellationSignal(), context.stopping];
    const faulted: DueBill[] = [];
    admit.concurrency = page.width;
    const end = await workThroughPage(page, await readPage(page), admit, async (bill) => {
      if (faulted.length >= MAX_FAULTED || signals.some(({ aborted }) => aborted)) return {};
      return collectBill(steps, bill).catch(() => {
        faulted.push(bill);
        return {};
      });
    });
    // Another worker takes the page up where this one has left it.
    for (const signal of signals) signal.throwIfAborted();
    return { ...end, faulted: faulted.slice(0, MAX_FAULTED) };
  }

  return { readPage, collectBatch };
}
