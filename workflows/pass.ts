import { condition, executeChild, setHandler, workflowInfo } from '@temporalio/workflow';
import type { Page } from '../core/collection/page.js';
import { activities } from './activities.js';
import { billPage } from './bill-page.js';
import { leaveForNextPass } from './child-failure.js';
import type { LedgerView } from './ledger-view.js';
import { pageStartedSignal, searchAttributesOf } from './messages.js';

const MAX_OPEN_PAGES = 6;
/** Batches queue up behind the one at work, so that none waits on Temporal and workers share them. */
const BATCHES_QUEUED = 3;
const REFRESH_INTERVAL = '15 seconds';

/** One pass over the bills that are due, a page at a time. */
export class PassRunner {
  readonly #ledger: LedgerView;
  /** Pages by position: those that are open, and those of them that the next must wait for. */
  readonly #open = new Set<number>();
  readonly #starting = new Set<number>();

  constructor(ledger: LedgerView) {
    this.#ledger = ledger;
    setHandler(pageStartedSignal, (afterSeq) => void this.#starting.delete(afterSeq), {
      description: 'Sent by a page when the next one may start. Not for people.',
    });
  }

  /** Returns with no page open: at the end, with 0, or once `mustBreak`, with where to go on. */
  async sweep(afterSeq: number, mustBreak: () => boolean): Promise<number> {
    do {
      const page = (await this.#ledger.pageAfter(afterSeq))?.page;
      if (page) void this.#runPage(page);
      afterSeq = page?.hasNext ? page.throughSeq : 0;
      const ahead = page?.batched && !page.isSample ? BATCHES_QUEUED : 1;
      await this.#until(() => this.#starting.size < ahead && this.#open.size < MAX_OPEN_PAGES);
    } while (afterSeq > 0 && !mustBreak());
    await this.#until(() => this.#open.size === 0);
    return afterSeq;
  }

  async #runPage(page: Page): Promise<void> {
    this.#open.add(page.afterSeq);
    this.#starting.add(page.afterSeq);
    const end = await executeChild(billPage, {
      args: [page],
      workflowId: `${workflowInfo().workflowId}:page-${page.throughSeq}`,
      typedSearchAttributes: searchAttributesOf(page),
      staticSummary: `A page of up to ${page.size} bills${page.batched ? ', batched' : ''}`,
    }).catch(leaveForNextPass);
    if (end?.spike) await activities.pauseOnSpike(this.#ledger.run, end.spike);
    this.#starting.delete(page.afterSeq);
    this.#open.delete(page.afterSeq);
  }

  async #until(holds: () => boolean): Promise<void> {
    const options = { summary: 'Until the counts are next refreshed' };
    while (!holds() && !(await condition(holds, REFRESH_INTERVAL, options))) {
      await this.#ledger.refresh();
    }
  }
}
