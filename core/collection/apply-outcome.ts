import { backOffMs } from '../domain/back-off.js';
import type { AttemptRef, Bill, Closing } from '../domain/bill.js';
import { endsWithRenewal, judgeDecline, needsAuthentication } from '../domain/declines.js';
import { type Outcome, isNews } from '../domain/outcome.js';
import type { Reason } from '../domain/reasons.js';
import { isFinal, wasPaid } from '../domain/statuses.js';

export interface Timing {
  nowMs: number;
  retryGapsMs: readonly number[];
  /** The first wait after an attempt that got no answer. */
  settleWaitMs: number;
}

type Of<Kind extends Outcome['kind']> = Extract<Outcome, { kind: Kind }>;

/** Stripe's events report a change sooner. This poll covers a missed event. */
const POLL_AGAIN_MS = 24 * 3_600_000;

/** The bill after one outcome. The same object comes back if the outcome is too late to matter. */
export function applyOutcome(bill: Bill, ref: AttemptRef, outcome: Outcome, timing: Timing): Bill {
  if (isOutdated(bill, ref, outcome)) return bill;
  const next = isNews(bill, outcome) ? applyChange(bill, outcome, timing) : unchanged(bill, timing);
  // A PaymentIntent that is to be cancelled does not wait for a retry that will never be made.
  const isPaying = next.status === 'processing' || next.status === 'paid';
  const cancelNow = next.closing !== null && next.faults === 0 && !isPaying;
  return cancelNow ? { ...next, dueAtMs: timing.nowMs } : next;
}

function isOutdated(bill: Bill, ref: AttemptRef, outcome: Outcome): boolean {
  if (wasPaid(bill.status)) return true;
  if ('paymentIntent' in outcome && outcome.paymentIntent !== bill.paymentIntent) return true;
  // These two states are final in Stripe, so they apply however late they arrive.
  if (outcome.kind === 'succeeded' || outcome.kind === 'canceled') return false;
  // Only an approval, or what Stripe shows, lifts a hold.
  if (bill.status === 'held' && bill.closing === null && !('paymentIntent' in outcome)) return true;
  return ref.attempt !== bill.attempt || isFinal(bill.status);
}

function applyChange(bill: Bill, outcome: Outcome, timing: Timing): Bill {
  switch (outcome.kind) {
    case 'succeeded':
      return paid(bill, outcome);
    case 'processing':
      return {
        ...answered(bill),
        status: 'processing',
        reason: null,
        charge: outcome.charge,
        dueAtMs: timing.nowMs + POLL_AGAIN_MS,
      };
    case 'declined':
      return declined(bill, outcome, timing);
    case 'canceled':
      return canceled(bill, outcome, timing);
    case 'no_intent':
      return bill.paymentIntent === null && bill.closing ? close(bill, bill.closing, timing) : bill;
    case 'no_method':
      return withoutMethod(bill, outcome, timing);
    case 'rejected':
      return rejected(bill, outcome, timing);
    case 'deferred':
      return deferred(bill, outcome, timing);
    case 'refused':
      return held(bill, outcome.reason, timing);
    case 'conflict':
      return held(bill, { code: 'tried_by_other_ledger' }, timing);
    case 'held':
      return bill.openAttempt || bill.closing ? bill : held(bill, outcome.reason, timing);
    case 'blocked':
      return outcome.neverSent ? postponed(rolledBack(bill), timing) : postponed(bill, timing);
    case 'lost':
      return postponed({ ...attemptClosed(bill), reason: outcome.reason }, timing);
    case 'fault':
      return postponed(isUndecided(bill) ? { ...bill, reason: outcome.reason } : bill, timing);
    case 'idle':
      return unchanged(bill, timing);
  }
}

function paid(bill: Bill, { charge }: Of<'succeeded' | 'processing'>): Bill {
  // A correction that came too late stays on the bill until the run records it as a rejected row.
  const closing = bill.closing?.terms ? bill.closing : null;
  const reason: Reason | null = bill.closing && {
    code: closing ? 'paid_before_correction' : 'paid_before_stop',
  };
  return { ...answered(bill), status: 'paid', reason, charge, closing, dueAtMs: null };
}

function held(bill: Bill, reason: Reason, timing: Timing): Bill {
  if (bill.status === 'processing') return postponed(bill, timing);
  return { ...answered(bill), status: 'held', reason, dueAtMs: null };
}

function declined(bill: Bill, { decline, charge }: Of<'declined'>, timing: Timing): Bill {
  // The customer made this try themselves, so it does not change the retry schedule.
  if (bill.status !== 'unknown' && bill.status !== 'processing') return { ...bill, charge };

  const paymentMethod = bill.paymentMethod ?? decline.paymentMethod ?? '';
  const times = declinesOn(bill, paymentMethod) + 1;
  const { cardVersion, code: declineCode } = decline;
  const next = {
    ...answered(bill),
    charge,
    paymentMethod: null,
    declined: {
      paymentMethod,
      times,
      ...(needsAuthentication(decline) && { toAuthenticate: true as const }),
      ...(cardVersion && endsWithRenewal(decline) && { cardVersion }),
    },
  };
  const verdict = judgeDecline(decline, times, timing.retryGapsMs);
  if ('retryInMs' in verdict) {
    const dueAtMs = timing.nowMs + verdict.retryInMs;
    return { ...next, status: 'retrying', reason: { code: 'declined', declineCode }, dueAtMs };
  }
  return {
    ...next,
    status: 'needs_customer',
    reason: { code: verdict.waitsFor, declineCode },
    blockedMethods: verdict.bar ? [...bill.blockedMethods, paymentMethod] : bill.blockedMethods,
    dueAtMs: timing.nowMs + POLL_AGAIN_MS,
  };
}

function declinesOn({ declined }: Bill, paymentMethod: string): number {
  return declined?.paymentMethod === paymentMethod ? declined.times : 0;
}

/** No bank was asked, so this uses up no retry. The collection window still applies. */
function deferred(bill: Bill, outcome: Of<'deferred'>, timing: Timing): Bill {
  if (bill.openAttempt === null) return bill;
  const { waitMs } = outcome;
  const reason = stripeError(outcome);
  const doubledMs = Math.min(waitMs * 2 ** (bill.attempt - 1), POLL_AGAIN_MS);
  const dueAtMs = timing.nowMs + Math.max(waitMs, doubledMs);
  return { ...answered(bill), status: 'retrying', reason, paymentMethod: null, dueAtMs };
}

function stripeError({ code, reason }: Of<'deferred' | 'rejected'>): Reason {
  return code ? { code: 'stripe_error', stripeCode: code, message: reason } : reason;
}

function rejected(bill: Bill, outcome: Of<'rejected'>, timing: Timing): Bill {
  const reason = stripeError(outcome);
  const next = { ...rolledBack(bill), faults: 0, reason, dueAtMs: timing.nowMs };
  const { paymentMethod } = bill;
  if (outcome.aboutMethod && paymentMethod !== null) {
    // Due at once, since the customer may have a newer default. The method is not blocked: a new
    // mandate or a setting in Stripe can fix it, and `retry` then tries it again.
    const times = declinesOn(bill, paymentMethod);
    return { ...next, paymentMethod: null, declined: { paymentMethod, times, justRejected: true } };
  }
  const closing = bill.closing ?? { status: 'failed', reason };
  return bill.paymentIntent === null ? close(next, closing, timing) : { ...next, closing };
}

function withoutMethod(bill: Bill, outcome: Of<'no_method'>, timing: Timing): Bill {
  if (bill.openAttempt !== null || bill.status === 'processing') return bill;
  const next = { ...bill, paymentMethod: null };
  // An attempt that was never answered may yet succeed. Only a cancel can now rule that out.
  if (bill.status === 'unknown') {
    return { ...next, faults: 0, closing: bill.closing ?? { status: 'pending', reason: null } };
  }
  // A correction or a new approval clears the reason, but not the method's declines.
  const history: Reason =
    (bill.declined ?? bill.blockedMethods[0])
      ? (bill.reason ?? { code: 'declined_earlier' })
      : { code: 'no_method' };
  return {
    ...next,
    status: 'needs_customer',
    reason: outcome.reason ?? history,
    declined: bill.declined && { ...bill.declined, justRejected: undefined },
    faults: 0,
    dueAtMs: timing.nowMs + POLL_AGAIN_MS,
  };
}

/** By what was skipped, as the PaymentIntent tells it. A restored ledger may have forgotten the skip. */
const CANCELED_ELSEWHERE = {
  none: { status: 'failed', reason: { code: 'canceled_in_stripe' } },
  some: { status: 'held', reason: { code: 'partly_skipped_in_stripe' } },
  all: { status: 'skipped', reason: { code: 'skipped_in_stripe' } },
} satisfies Record<string, Closing>;

function canceled(bill: Bill, { paymentIntent, skipped }: Of<'canceled'>, timing: Timing): Bill {
  const closing = bill.closing ?? CANCELED_ELSEWHERE[skipped ?? 'none'];
  return close(withoutIntent(bill, paymentIntent), closing, timing);
}

/** Carries out the decision that was waiting for the bill to have no live PaymentIntent. */
function close(bill: Bill, closing: Closing, { nowMs }: Timing): Bill {
  const { status, reason, terms = bill.terms } = closing;
  return {
    ...answered(bill),
    status,
    reason,
    terms,
    closing: null,
    createNumber: bill.createNumber + 1,
    paymentMethod: null,
    dueAtMs: status === 'pending' ? nowMs : null,
  };
}

function withoutIntent(bill: Bill, canceled: string): Bill {
  const canceledIntents = [...bill.canceledIntents, canceled];
  // The customer can authenticate a later PaymentIntent only if their method is tried on it.
  const freed = bill.declined?.toAuthenticate && bill.declined.paymentMethod;
  const blockedMethods = bill.blockedMethods.filter((method) => method !== freed);
  return { ...bill, paymentIntent: null, charge: null, canceledIntents, blockedMethods };
}

/** The PaymentIntent is as it was. */
function unchanged(bill: Bill, timing: Timing): Bill {
  if (bill.status === 'processing') {
    return { ...bill, faults: 0, dueAtMs: timing.nowMs + POLL_AGAIN_MS };
  }
  return bill.status === 'unknown' || bill.closing !== null ? postponed(bill, timing) : bill;
}

function postponed(bill: Bill, { nowMs, settleWaitMs }: Timing): Bill {
  if (bill.dueAtMs === null) return bill;
  const waitMs = backOffMs(settleWaitMs, bill.faults);
  return { ...bill, faults: bill.faults + 1, dueAtMs: Math.max(bill.dueAtMs, nowMs + waitMs) };
}

function isUndecided({ status }: Bill): boolean {
  return status === 'pending' || status === 'unknown';
}

/** The open attempt did nothing, so the bill goes back to its status before it. */
function rolledBack(bill: Bill): Bill {
  return { ...attemptClosed(bill), status: bill.openAttempt?.priorStatus ?? bill.status };
}

function answered(bill: Bill): Bill {
  return { ...attemptClosed(bill), faults: 0 };
}

function attemptClosed(bill: Bill): Bill {
  return bill.openAttempt ? { ...bill, openAttempt: null, attempt: bill.attempt + 1 } : bill;
}
