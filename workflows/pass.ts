import { condition, executeChild, setHandler, workflowInfo } from '@temporalio/workflow';
import type { Page } from '../core/collection/page.js';
import { activities } from './activities.js';
import { billPage, leaveForNextPass } from './bill-page.js';
import type { LedgerLoop } from './ledger-loop.js';
import type { LedgerView } from './ledger-view.js';
import { pageStartedSignal, searchAttributesOf } from './messages.js';

const MAX_OPEN_PAGES = 6;
/** Batches are started ahead of time, so that Temporal adds no gap and several workers share them. */
const BATCHES_QUEUED = 3;
const REFRESH_INTERVAL = '15 seconds';
/** Between two passes in a row, so that a bill that stays due cannot spin the workflow. */
const PASS_GAP_MS = 1000;

/** Makes passes over the bills that are due, with a child workflow for each page. */
export class PassRunner {
  /** Pages by position: those that are open, and those of them that the next must wait for. */
  readonly #open = new Set<number>();
  readonly #starting = new Set<number>();
  #lastIteration?: number;

  /** `afterSeq`: where a pass that was cut short goes on, or 0. */
  constructor(
    private readonly ledger: LedgerView,
    private readonly loop: LedgerLoop,
    public afterSeq = 0,
  ) {
    setHandler(pageStartedSignal, (position) => void this.#starting.delete(position), {
      description: 'Sent by a page when the next one may start. Not for operators.',
    });
  }

  /** One pass, cut short if the history fills up. Returns with no page open. */
  async collectDueBills(): Promise<void> {
    const { ledger, loop } = this;
    if (this.#lastIteration === loop.iteration - 1) await loop.sleep(PASS_GAP_MS);
    this.#lastIteration = loop.iteration;
    do {
      const page = (await ledger.pageAfter(this.afterSeq))?.page;
      if (page) void this.#runPage(page);
      this.afterSeq = page?.hasNext ? page.throughSeq : 0;
      const ahead = page?.batched && !page.isSample ? BATCHES_QUEUED : 1;
      await this.#until(() => this.#starting.size < ahead && this.#open.size < MAX_OPEN_PAGES);
    } while (this.afterSeq > 0 && !loop.historyIsFull);
    await this.#until(() => this.#open.size === 0);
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
    if (end?.spike) await activities.pauseOnSpike(this.ledger.run, end.spike);
    this.#starting.delete(page.afterSeq);
    this.#open.delete(page.afterSeq);
  }

  async #until(holds: () => boolean): Promise<void> {
    const options = { summary: 'Until the counts are next refreshed' };
    while (!holds() && !(await condition(holds, REFRESH_INTERVAL, options))) {
      await this.ledger.refresh();
    }
  }
}
