import { backOffMs } from '../domain/back-off.js';
import { formatMoney } from '../domain/money.js';
import { type Refund, type SeenRefund, type Sending, WHOLE } from '../domain/refund.js';
import type { Reversals } from '../domain/reversals.js';
import { suspectedDuplicate } from './duplicates.js';

export interface RefundTiming {
  nowMs: number;
  /** The first wait after a try that got no answer. */
  settleWaitMs: number;
  /** The first wait for a refund that is pending. */
  pollIntervalMs: number;
  /** How long a partial refund with no answer is looked for before it counts as never made. */
  partialWaitMs: number;
}

/** A payment that has succeeded, as Stripe has just listed its refunds and disputes. */
export interface Payment extends Reversals {
  amountMinor: number;
}

/** Either a state to record, or one to commit before the refund is sent. */
export type Step = { record: Refund } | { send: Refund };

const LONGEST_PENDING_WAIT_MS = 24 * 3_600_000;

/** Stripe forgets idempotency keys, so it is the list that says whether a refund has been made. */
export function nextStep(refund: Refund, payment: Payment, timing: RefundTiming): Step {
  const own = payment.refunds.filter(({ key }) => key === refund.key);
  const live = own.find(({ status }) => status !== 'failed');
  const failedSinceSent = refund.status !== 'waiting' && own.length > refund.earlierFailures;
  const seen = live ?? (failedSinceSent ? own[0] : undefined);
  if (seen) return { record: asSeen(refund, seen, timing) };

  if (payment.dispute !== null) {
    return { record: closed(refund, 'dropped', `the payment is disputed (${payment.dispute})`) };
  }
  const leftMinor = payment.amountMinor - payment.refundedMinor;
  if (leftMinor === 0) return { record: closed(refund, 'dropped', 'nothing is left to refund') };
  const amountMinor = refund.part === WHOLE ? leftMinor : refund.amountMinor;
  const duplicate = suspectedDuplicate(refund, payment.refunds);
  if (amountMinor > leftMinor && duplicate === undefined) {
    const left = formatMoney({ amountMinor: leftMinor, currency: refund.currency });
    return { record: closed(refund, 'failed', `only ${left} is left to refund`) };
  }

  const doubtIsOver = refund.doubtUntilMs !== null && refund.doubtUntilMs <= timing.nowMs;
  // A send that has had no answer is looked for, even if it is never to be sent again.
  const isAbandoned = !refund.approved || (duplicate !== undefined && refund.status === 'unknown');
  if (!doubtIsOver && (refund.doubtUntilMs !== null || isAbandoned)) {
    return { record: inDoubt(refund, refund.detail, timing) };
  }
  if (!refund.approved) return { record: closed(refund, 'stopped', refund.detail) };
  if (duplicate !== undefined) return { record: closed(refund, 'held', duplicate.reason) };
  const sendNumber = refund.sendNumber + (doubtIsOver ? 1 : 0);
  const sending = { amountMinor, sendNumber, earlierFailures: own.length, doubtUntilMs: null };
  return { send: { ...refund, ...sending, status: 'unknown' } };
}

/** `firstSend`: no earlier send of this refund can still be on its way. */
export function afterSending(
  refund: Refund,
  sending: Sending,
  firstSend: boolean,
  timing: RefundTiming,
): Refund {
  switch (sending.kind) {
    case 'made':
      return asSeen(refund, sending.seen, timing);
    case 'rejected':
      return closed(refund, 'failed', sending.reason);
    case 'lost':
      return inDoubt(refund, sending.reason, timing);
    case 'unapproved':
      return firstSend && sending.neverSent
        ? closed(refund, 'stopped', sending.reason)
        : inDoubt({ ...refund, approved: false }, sending.reason, timing);
    case 'unknown':
      return postponed(refund, sending.reason, timing);
  }
}

export function postponed(refund: Refund, detail: string | null, timing: RefundTiming): Refund {
  const waitMs = backOffMs(timing.settleWaitMs, refund.looks);
  return { ...refund, detail, looks: refund.looks + 1, dueAtMs: timing.nowMs + waitMs };
}

export function closed(
  refund: Refund,
  status: 'failed' | 'dropped' | 'stopped' | 'held',
  detail: string | null,
): Refund {
  // If it is asked for again, an error that Stripe has stored must not be replayed.
  const sendNumber = refund.sendNumber + (refund.status === 'unknown' ? 1 : 0);
  return { ...refund, status, detail, sendNumber, dueAtMs: null, doubtUntilMs: null };
}

/** Stripe never gives back more than was paid, so only a partial refund could be made twice. */
function inDoubt(refund: Refund, detail: string | null, timing: RefundTiming): Refund {
  const waitMs = refund.part === WHOLE ? timing.settleWaitMs : timing.partialWaitMs;
  const doubtUntilMs = refund.doubtUntilMs ?? timing.nowMs + waitMs;
  const next = postponed(refund, detail, timing);
  return { ...next, doubtUntilMs, dueAtMs: Math.min(next.dueAtMs ?? Infinity, doubtUntilMs) };
}

function asSeen(refund: Refund, seen: SeenRefund, timing: RefundTiming): Refund {
  const waitMs = Math.min(timing.pollIntervalMs * 2 ** refund.looks, LONGEST_PENDING_WAIT_MS);
  return {
    ...refund,
    status: seen.status,
    detail: seen.failure,
    stripeRefund: seen.id,
    amountMinor: seen.amountMinor,
    looks: refund.looks + 1,
    dueAtMs: seen.status === 'pending' ? timing.nowMs + waitMs : null,
    doubtUntilMs: null,
  };
}
