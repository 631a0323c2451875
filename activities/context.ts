import type { BillSteps } from '../core/collection/collect-bill.js';
import type { Page } from '../core/collection/page.js';
import type { Context } from '../core/context.js';
import type { RunName } from '../core/domain/run.js';

/** What activities work with. None of it passes through Temporal. */
export interface ActivityContext extends Context {
  /** Has a run's workflow read the ledger again, and starts it if none is open. */
  wake: (run: RunName) => Promise<void>;
  /** Tells a run's workflow that the page after this one need wait no longer. */
  letNextPageStart: (page: Page) => Promise<void>;
  /** Signs the outcomes that pass through Temporal. */
  signingKey: string;
  /** Aborted when the worker is told to stop: finish what is in flight, and start nothing more. */
  stopping: AbortSignal;
  /** Wraps a bill's steps, whether a child or a batch runs them. */
  aroundSteps?: (steps: BillSteps) => BillSteps;
}
