import type { Money } from './money.js';
import { type RunName, runLabel } from './run.js';

/** The part that gives back all that is left of a payment. Partial refunds are numbered from 1. */
export const WHOLE = 0;

/** The first three are open. The last four can be asked for again. */
export const REFUND_STATUSES = [
  'waiting',
  'unknown',
  'pending',
  'succeeded',
  'failed',
  'dropped',
  'stopped',
  'held',
] as const;

export type RefundStatus = (typeof REFUND_STATUSES)[number];

export interface Refund extends Money {
  key: string;
  billKey: string;
  part: number;
  paymentIntent: string;
  /** False from a stop until it is asked for again. */
  approved: boolean;
  /** The refunds made outside billonce that an operator has said this one is not. */
  inAdditionTo: string[];

  status: RefundStatus;
  detail: string | null;
  stripeRefund: string | null;
  /** When it is next looked at. Null once it is final, and while it waits for its payment. */
  dueAtMs: number | null;
  /** Turns that have left it open since it was last asked for. It sets the wait before the next. */
  looks: number;
  /** Numbers the idempotency key. It moves on when Stripe has stored an error under the last. */
  sendNumber: number;
  /** How many refunds under this key had failed in Stripe when it was last sent. */
  earlierFailures: number;
  /** Until then an unanswered send may still turn up, and nothing more is sent. */
  doubtUntilMs: number | null;
}

/** One of a payment's refunds, as Stripe has it. */
export interface SeenRefund {
  id: string;
  /** Null if billonce did not ask for it. */
  key: string | null;
  amountMinor: number;
  createdAtMs: number;
  status: Extract<RefundStatus, 'pending' | 'succeeded' | 'failed'>;
  failure: string | null;
}

/** How one send ended. */
export type Sending =
  | { kind: 'made'; seen: SeenRefund }
  /** Stripe will not make it. */
  | { kind: 'rejected'; reason: string }
  /** The idempotency key only replays an error, and Stripe may yet finish the work. */
  | { kind: 'lost'; reason: string }
  /** The vault no longer holds an approval for it. */
  | { kind: 'unapproved'; reason: string; neverSent: boolean }
  | { kind: 'unknown'; reason: string };

export function refundGrantId(run: RunName): string {
  return `refunds:${runLabel(run)}`;
}
