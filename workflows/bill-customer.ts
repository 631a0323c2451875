import {
  ActivityFailure,
  type ActivityOptions,
  isCancellation,
  patched,
  proxyActivities,
  proxyLocalActivities,
  upsertSearchAttributes,
} from '@temporalio/workflow';
import type { StepResult } from '../activities/bill-steps.js';
import {
  type AttemptResult,
  type BillSteps,
  collectBill,
} from '../core/collection/collect-bill.js';
import type { AttemptRef } from '../core/domain/bill.js';
import type { Outcome } from '../core/domain/outcome.js';
import { OUTCOME_ATTRIBUTE } from './messages.js';

/** One attempt at one customer's bill: reserve, charge, confirm. */
export async function billCustomer(ref: AttemptRef): Promise<AttemptResult> {
  const result: StepResult = await collectBill(steps, ref);
  const { status, declineCode, firstTry, runStopped, canIndex } = result;
  // Setting an attribute that the namespace lacks would fail the workflow task.
  if (status && canIndex && patched('index-outcome')) {
    upsertSearchAttributes([{ key: OUTCOME_ATTRIBUTE, value: status }]);
  }
  return { status, declineCode, firstTry, runStopped };
}

/** What the Temporal UI shows beside each step's name. */
const SUMMARIES: Record<keyof BillSteps, string> = {
  reserve: 'Claim the bill and store its PaymentIntent',
  charge: 'Confirm the PaymentIntent in Stripe',
  follow: 'Poll the PaymentIntent in flight',
  withdraw: 'Cancel the PaymentIntent',
  confirm: 'Record the outcome in the ledger',
};

const TIMEOUTS = { startToCloseTimeout: '5 minutes', heartbeatTimeout: '10 seconds' } as const;

/** A step that runs out of retries leaves the bill due later, so that its child ends soon. */
const POLICIES = {
  // Moves no money, so it is retried quickly.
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

/** Tries the step once as a cheap local activity, and after a failure as a regular one with retries. */
function step<Name extends keyof BillSteps>(name: Name): BillSteps[Name] {
  type Step = Record<Name, (...input: unknown[]) => Promise<unknown>>;
  const { startToCloseTimeout } = POLICIES[name];
  const summary = SUMMARIES[name];
  const local = proxyLocalActivities({
    summary,
    startToCloseTimeout,
    retry: { maximumAttempts: 1 },
  }) as Step;
  const durable = proxyActivities({ ...POLICIES[name], summary }) as Step;
  const run = (...input: unknown[]): Promise<unknown> =>
    local[name](...input).catch((error: unknown) => {
      if (isCancellation(error)) throw error;
      return durable[name](...input);
    });
  return run as BillSteps[Name];
}

/** Turns a step that ran out of retries into an outcome for `confirm` to record. */
function orFault<Result>(
  run: (ref: AttemptRef) => Promise<Result>,
): (ref: AttemptRef) => Promise<Result | Outcome> {
  return (ref) =>
    run(ref).catch((error: unknown) => {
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
