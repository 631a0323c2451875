import type { BillSteps } from '../core/collection/collect-bill.js';
import type { Page } from '../core/collection/page.js';
import type { WorkerContext } from '../core/context.js';

/** What activities work with. None of it passes through Temporal. */
export interface ActivityContext extends WorkerContext {
  /** Tells a run's workflow that the page after this one may start. */
  letNextPageStart: (page: Page) => Promise<void>;
  /** Signs the outcomes that pass through Temporal. */
  signingKey: string;
  /** Whether the namespace has the search attribute for a child's outcome. */
  canIndexOutcomes: () => boolean;
  /** Wraps a bill's steps, whether a child or a batch runs them. */
  aroundSteps: (steps: BillSteps) => BillSteps;
}
