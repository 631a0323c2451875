import pLimit from 'p-limit';
import type { WorkerContext } from '../context.js';
import { haltingOnBug } from '../runs/lifecycle.js';
import { type AttemptResult, type BillSteps, collectBill } from './collect-bill.js';
import { dueBills } from './due-bills.js';
import { type DueBill, type Page, type PageEnd, workThroughPage } from './page.js';

/** `faulted`: the bills whose steps failed. Each gets a child workflow. */
export type BatchEnd = PageEnd & { faulted: DueBill[] };

/** This many faults in a row mean an outage. Retrying the batch is then cheaper than children. */
const OUTAGE_STREAK = 15;
/** About half a minute. After that, children postpone the bills, so that the page can end. */
const OUTAGE_RETRIES = 5;
/** In a long outage the rest of the page stays due, and starts no children. */
const MAX_FAULTED = 200;
/** About as many bills as fit in one of PostgreSQL's blocks. */
const STRIDE = 16;

export const readPage = haltingOnBug(({ database }, page: Page) =>
  dueBills(database, page, { ...page, limit: page.size }),
);

/** Gives a function that collects a whole page in this process. `tryNumber` counts from 1. */
export function batchCollector(
  context: WorkerContext,
  steps: BillSteps,
  letNextPageStart: (page: Page) => Promise<void>,
): (page: Page, tryNumber: number, cancelled: AbortSignal) => Promise<BatchEnd> {
  // All of this worker's pages share one queue, so that the rate holds from one page to the next.
  const admit = pLimit(1);

  return async (page, tryNumber, cancelled) => {
    const signals = [cancelled, context.stopping];
    const faulted: DueBill[] = [];
    const outage = new AbortController();
    if (tryNumber <= OUTAGE_RETRIES) signals.push(outage.signal);
    let streak = 0;
    admit.concurrency = page.width;
    async function attemptBill(bill: DueBill): Promise<AttemptResult> {
      if (faulted.length >= MAX_FAULTED || signals.some(({ aborted }) => aborted)) return {};
      try {
        const result = await collectBill(steps, bill);
        streak = 0;
        return result;
      } catch (error) {
        faulted.push(bill);
        if (++streak >= OUTAGE_STREAK) outage.abort(error);
        return {};
      }
    }
    const bills = interleaved(await readPage(context, page));
    const end = await workThroughPage(page, bills, { admit, attemptBill, letNextPageStart });
    // Throwing has Temporal retry, on any worker, with the bills that are still due.
    if (!end.spike) for (const signal of signals) signal.throwIfAborted();
    return { ...end, faulted: faulted.slice(0, MAX_FAULTED) };
  };
}

/**
 * Keeps neighbours on disk from being written at the same moment. A block then has room for each new
 * version of a bill, and reuses that of the last, so the table does not grow as it is collected.
 */
function interleaved(bills: DueBill[]): DueBill[] {
  return bills.toSorted((a, b) => (a.seq % STRIDE) - (b.seq % STRIDE));
}
