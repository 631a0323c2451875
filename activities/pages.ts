import { activityInfo, cancellationSignal } from '@temporalio/activity';
import pLimit from 'p-limit';
import { type AttemptResult, collectBill } from '../core/collection/collect-bill.js';
import { dueBills } from '../core/collection/due-bills.js';
import { type DueBill, type Page, type PageEnd, workThroughPage } from '../core/collection/page.js';
import { billSteps } from './bill-steps.js';
import { haltingOnBug } from './bugs.js';
import type { ActivityContext } from './context.js';

export interface PageActivities {
  collectBatch: (page: Page) => Promise<PageEnd & { faulted: DueBill[] }>;
}

/** So many faults in a row are an outage. The batch waits for it, which is cheaper than children. */
const OUTAGE_STREAK = 15;
/** About half a minute. After that, children put the bills off, so that the page can end. */
const OUTAGE_RETRIES = 5;
/** In a long outage the rest of the page stays due, and starts no children. */
const MAX_FAULTED = 200;

export function readPage({ database }: ActivityContext, page: Page): Promise<DueBill[]> {
  return dueBills(database, page, { ...page, limit: page.size });
}

export function pageActivities(context: ActivityContext): PageActivities {
  const steps = billSteps(context);
  // One queue for all of this worker's pages, so that a page fills the room that the last one leaves.
  const admit = pLimit(1);

  async function collectBatch(page: Page): ReturnType<PageActivities['collectBatch']> {
    const signals = [cancellationSignal(), context.stopping];
    const faulted: DueBill[] = [];
    const outage = new AbortController();
    if (activityInfo().attempt <= OUTAGE_RETRIES) signals.push(outage.signal);
    let streak = 0;
    admit.concurrency = page.width;
    async function attemptBill(bill: DueBill): Promise<AttemptResult> {
      if (faulted.length >= MAX_FAULTED || signals.some(({ aborted }) => aborted)) return {};
      try {
        const turn = await collectBill(steps, bill);
        streak = 0;
        return turn;
      } catch (error) {
        faulted.push(bill);
        if (++streak >= OUTAGE_STREAK) outage.abort(error);
        return {};
      }
    }
    const { letNextPageStart } = context;
    const bills = await haltingOnBug(readPage)(context, page);
    const end = await workThroughPage(page, bills, { admit, attemptBill, letNextPageStart });
    // The retry, on any worker, takes the page up where this try has left it.
    if (!end.spike) for (const signal of signals) signal.throwIfAborted();
    return { ...end, faulted: faulted.slice(0, MAX_FAULTED) };
  }

  return { collectBatch };
}
