import type { BillSteps } from '../billing/collect-bill.js';
import type { Page } from '../billing/page.js';
import type { RunName } from '../billing/run.js';
import type { Books } from '../reconcile/books.js';

/** What activities work with. None of it passes through Temporal. */
export interface ActivityContext extends Books {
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
