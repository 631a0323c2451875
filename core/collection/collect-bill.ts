import type { AttemptRef } from '../domain/bill.js';
import type { Outcome } from '../domain/outcome.js';
import type { Status } from '../domain/statuses.js';

/** There is nothing to record: the run is stopped, the bill is held, or the attempt was already made. */
export interface Passed extends AttemptResult {
  kind: 'passed';
}

/** What a bill needs once it is reserved. */
export interface Reserved {
  kind: 'reserved';
  next: 'charge' | 'follow' | 'withdraw';
}

export interface AttemptResult {
  /** The bill's status after the attempt. */
  status?: Status;
  /** Stripe's code, if the attempt was declined. */
  declineCode?: string;
  runStopped?: boolean;
  /** How the bill's first try went, if this was it. */
  firstTry?: 'accepted' | 'refused';
}

/** Each step is safe to run twice, late, or beside a timed-out copy of itself. */
export interface BillSteps {
  /** Commits the claim, and sees that the bill has a stored PaymentIntent and a payment method. */
  reserve: (ref: AttemptRef) => Promise<Reserved | Outcome | Passed>;
  /** Commits the attempt, and confirms the stored PaymentIntent. */
  charge: (ref: AttemptRef) => Promise<Outcome | Passed>;
  /** Reads the PaymentIntent of a bill whose money may be moving. */
  follow: (ref: AttemptRef) => Promise<Outcome | Passed>;
  /** Cancels the PaymentIntent of a bill that is being stopped or corrected. */
  withdraw: (ref: AttemptRef) => Promise<Outcome | Passed>;
  /** Records the outcome in the ledger. */
  confirm: (ref: AttemptRef, outcome: Outcome) => Promise<AttemptResult>;
}

/** One attempt at one bill. A child workflow and a batch both run this, each with its own steps. */
export async function collectBill(steps: BillSteps, ref: AttemptRef): Promise<AttemptResult> {
  const reserved = await steps.reserve(ref);
  const outcome = reserved.kind === 'reserved' ? await steps[reserved.next](ref) : reserved;
  return outcome.kind === 'passed' ? outcome : steps.confirm(ref, outcome);
}
