import { patched, proxyLocalActivities } from '@temporalio/workflow';
import pLimit from 'p-limit';
import type { Activities } from '../activities/index.js';

/** Temporal starts a parent's children one at a time, and delays a start that waits too long for its turn. */
const STARTS_AT_ONCE = 30;
/** The wait adds to the lag that is measured next, so a share near a half would feed on itself. */
const SHARE_OF_LAG = 1 / 4;
const SHORTEST_WAIT_MS = 500;
/** Well inside a workflow task's timeout. */
const LONGEST_WAIT_MS = 4000;
/** With no more open than this there is little to save, and a wait would delay the page's end. */
const FEW_CHILDREN = 5;

const { backOff } = proxyLocalActivities<Activities>({
  summary: 'Let a busy Temporal catch up',
  startToCloseTimeout: 2 * LONGEST_WAIT_MS,
  retry: { maximumAttempts: 1 },
});

interface Child<Result> {
  result: () => Promise<Result>;
}

/** Runs a page's children at the least cost to a Temporal that is slow to start them. */
export class ChildPacer {
  readonly #starting = pLimit(STARTS_AT_ONCE);
  #openChildren = 0;
  #lagMs = 0;
  #waiting = false;

  async run<Result>(start: () => Promise<Child<Result>>): Promise<Result> {
    if (!patched('pace-children')) return (await start()).result();
    this.#openChildren += 1;
    try {
      const child = await this.#starting(async () => {
        const askedAtMs = Date.now();
        const started = await start();
        this.#lagMs = Date.now() - askedAtMs;
        return started;
      });
      void this.#backOff();
      return await child.result();
    } finally {
      this.#openChildren -= 1;
      void this.#backOff();
    }
  }

  /**
   * Each start and end of a child gives its page a workflow task, which costs Temporal as much as
   * the child's own. A local activity keeps this task open, so that what happens meanwhile arrives
   * in one more. A timer would not: it lets the task end.
   */
  async #backOff(): Promise<void> {
    const durationMs = Math.min(this.#lagMs * SHARE_OF_LAG, LONGEST_WAIT_MS);
    if (this.#waiting || durationMs < SHORTEST_WAIT_MS) return;
    this.#waiting = true;
    // Lets the other ends in this task be counted first.
    await Promise.resolve();
    if (this.#openChildren > FEW_CHILDREN) await backOff(durationMs).catch(() => undefined);
    this.#waiting = false;
  }
}
