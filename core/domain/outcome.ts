import type { Bill } from './bill.js';
import type { Decline } from './declines.js';
import type { Reason } from './reasons.js';

interface IntentFact {
  paymentIntent: string;
  charge: string | null;
  /** By Stripe's clock, where its answer had the charge itself. */
  chargedAtMs?: number;
  requestId?: string;
}

/** What Stripe's own object says. */
export type IntentOutcome =
  | ({ kind: 'succeeded' | 'processing' } & IntentFact)
  /** `skipped`: it carries the mark of a skip, of its whole bill or of some invoices. */
  | ({ kind: 'canceled'; skipped?: 'all' | 'some' } & IntentFact)
  /** `answersConfirm`: it came in reply to the attempt, so it is new even if no Charge was made. */
  | ({ kind: 'declined'; decline: Decline; answersConfirm?: true } & IntentFact)
  /** It waits to be confirmed, which does not prove that an unanswered confirm is dead. */
  | ({ kind: 'idle' } & IntentFact);

/** Why a request did nothing. */
export type Obstacle =
  /** Stripe will not take the request as it stands. */
  | { kind: 'rejected'; code?: string; reason: string; aboutMethod: boolean }
  /** The vault will not let this one bill through. */
  | { kind: 'refused'; reason: string }
  /** No bill can get through. `neverSent` is false if an earlier send may have reached Stripe. */
  | { kind: 'blocked'; reason: string; neverSent: boolean };

/** Stripe cannot take the payment for now, for a reason unrelated to the bill. */
export interface Deferral {
  kind: 'deferred';
  code?: string;
  reason: string;
  waitMs: number;
}

/** How one attempt at a bill ended. It travels through Temporal, so it holds ids and codes only. */
export type Outcome =
  | IntentOutcome
  | Obstacle
  | Deferral
  /** The attempt's idempotency key is spent: it replays an error, or may have expired. */
  | { kind: 'lost'; reason: string }
  /** Another ledger has used the attempt's idempotency key, for another request. */
  | { kind: 'conflict' }
  /** Nothing was learned. */
  | { kind: 'fault'; reason: string }
  /** With no `reason`, the bill's own history says why. */
  | { kind: 'no_method'; reason?: Reason }
  /** The debt may have been paid in another way. */
  | { kind: 'held'; reason: Reason }
  | { kind: 'no_intent' };

/** Whether a reading of the PaymentIntent says anything that the bill does not already hold. */
export function isNews(bill: Bill, outcome: Outcome): boolean {
  const newCharge = 'charge' in outcome && outcome.charge !== bill.charge;
  switch (outcome.kind) {
    case 'idle':
      return false;
    case 'declined':
      if (outcome.answersConfirm && bill.openAttempt !== null) return true;
      // A debit that fails late does so on the charge that was already known.
      return newCharge || bill.status === 'processing';
    case 'processing':
      return bill.status !== 'processing' && (newCharge || outcome.charge === null);
    default:
      return true;
  }
}
