import { proxyActivities } from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';

const { pollEvents } = proxyActivities<Activities>({
  // After a long outage a pass reconciles whole runs, so the heartbeat detects a dead worker.
  startToCloseTimeout: '24 hours',
  heartbeatTimeout: '10 seconds',
  // The next pass goes on from the same place. A retry here would only spend more of Stripe's reads.
  retry: { maximumAttempts: 1 },
});

/** Brings the ledger up to date with Stripe's events. A Schedule starts it, even with no run open. */
export function followStripe(): Promise<void> {
  return pollEvents();
}
