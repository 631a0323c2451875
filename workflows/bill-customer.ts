import {
  ActivityFailure,
  type ActivityOptions,
  isCancellation,
  proxyActivities,
  proxyLocalActivities,
} from '@temporalio/workflow';
import {
  type AttemptResult,
  type BillSteps,
  collectBill,
} from '../core/collection/collect-bill.js';
import type { AttemptRef } from '../core/domain/bill.js';
import type { Outcome } from '../core/domain/outcome.js';

/** One attempt at one customer's bill: reserve, charge, confirm. */
export function billCustomer(ticket: AttemptRef): Promise<AttemptResult> {
  return collectBill(steps, ticket);
}

const TIMEOUTS = { startToCloseTimeout: '5 minutes', heartbeatTimeout: '10 seconds' } as const;

/** A step that runs out of retries leaves the bill due later, so that a child never lingers. */
const POLICIES = {
  // Moves no money, so it is retried briskly.
  reserve: { ...TIMEOUTS, retry: { initialInterval: '500 ms', maximumAttempts: 5 } },
  // Each retry reads the PaymentIntent first. The gaps give a slow first request time to finish.
  charge: { ...TIMEOUTS, retry: { initialInterval: '1 second', maximumAttempts: 5 } },
  follow: { ...TIMEOUTS, retry: { initialInterval: '1 second', maximumAttempts: 3 } },
  withdraw: { ...TIMEOUTS, retry: { initialInterval: '1 second', maximumAttempts: 3 } },
  // Money may have moved, so this never gives up.
  confirm: {
    ...TIMEOUTS,
    startToCloseTimeout: '1 minute',
    retry: { initialInterval: '500 ms', maximumInterval: '10 seconds' },
  },
} satisfies Record<keyof BillSteps, ActivityOptions>;

/** The usual case is a cheap local activity. Trouble goes to a regular one, which is durable. */
function step<Name extends keyof BillSteps>(name: Name): BillSteps[Name] {
  type Step = Record<Name, (...input: unknown[]) => Promise<unknown>>;
  const { startToCloseTimeout } = POLICIES[name];
  const local = proxyLocalActivities({
    startToCloseTimeout,
    retry: { maximumAttempts: 1 },
  }) as Step;
  const durable = proxyActivities(POLICIES[name]) as Step;
  const run = (...input: unknown[]): Promise<unknown> =>
    local[name](...input).catch((error: unknown) => {
      if (isCancellation(error)) throw error;
      return durable[name](...input);
    });
  return run as BillSteps[Name];
}

function orFault<Result>(
  run: (ticket: AttemptRef) => Promise<Result>,
): (ticket: AttemptRef) => Promise<Result | Outcome> {
  return (ticket) =>
    run(ticket).catch((error: unknown) => {
      if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
      return { kind: 'fault', reason: error.cause?.message ?? error.message };
    });
}

const steps: BillSteps = {
  reserve: orFault(step('reserve')),
  charge: orFault(step('charge')),
  follow: orFault(step('follow')),
  withdraw: orFault(step('withdraw')),
  confirm: step('confirm'),
};
