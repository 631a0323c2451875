import type { Money } from './money.js';
import { type RunName, runLabel } from './run.js';

/** The part that gives back all that is left of a payment. Partial refunds are numbered from 1. */
export const WHOLE = 0;
/** The refund of a bill's first invoice. Each other invoice has the number that follows its place. */
export const FIRST_INVOICE_PART = 500;

/** Parts from here on give back what `--adjust` found to be too much. */
export const FIRST_ADJUSTMENT = 1000;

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
  /** Refunds made outside billonce that an operator has confirmed this one does not duplicate. */
  inAdditionTo: string[];

  status: RefundStatus;
  detail: string | null;
  stripeRefund: string | null;
  /** When it is next sent or polled. Null once it is final, and while it waits for its payment. */
  dueAtMs: number | null;
  /** Tries that have left it open since it was last requested. It sets the back-off. */
  looks: number;
  /** Numbers the idempotency key. It goes up when Stripe has stored an error under the last. */
  sendNumber: number;
  /** How many refunds under this key had failed in Stripe when it was last sent. */
  earlierFailures: number;
  /** Until then an unanswered send may still appear in Stripe, and nothing more is sent. */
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

/** Of an effect in a refund's preview. The others only stop a bill, or leave it as it is. */
export function givesMoneyBack({ kind }: { kind: string }): boolean {
  return ['refund', 'refund_again', 'refund_if_paid'].includes(kind);
}
