import Stripe from 'stripe';
import {
  REFUSAL_HEADER,
  type RefusalCode,
  isPassingRefusal,
  isRefusalCode,
} from '../../vault/protocol.js';
import type { Deferral, Obstacle } from '../domain/outcome.js';
import { messageOf } from '../platform/errors.js';
import { redactSecrets } from '../platform/secrets.js';
import { subjectOf } from './rejections.js';

type PaymentError = Stripe.PaymentIntent.LastPaymentError;

export type Failure =
  /** A decline or a wrong state: the error carries the PaymentIntent as it stands. */
  | { kind: 'intent'; intent: Stripe.PaymentIntent; decline?: PaymentError; requestId?: string }
  | (Obstacle & { code?: string })
  | Deferral
  /** The same key will never give another answer. `otherWriter`: it was used for another request. */
  | { kind: 'lost'; reason: string; otherWriter?: true }
  /** The request may or may not have done its work. */
  | { kind: 'unknown'; reason: string };

export type Answer<Value> =
  { kind: 'ok'; value: Value; replayed: boolean; requestId?: string } | Failure;

/** Refusals that would apply to every bill. */
const STOPS_THE_RUN: readonly RefusalCode[] = [
  'key_invalid',
  'key_revoked',
  'key_expired',
  'endpoint_not_allowed',
  'spend_cap_exceeded',
];

const PERMISSION_MISSING = 'permission_missing';

/**
 * Classifies every answer from Stripe or the vault. Whatever is not recognised is unknown: money may
 * have moved. `sentOnce` is false if the SDK sent the request again after an unclear first try.
 */
export function classifyAnswer<Value extends { object: string }>(
  result: PromiseSettledResult<Stripe.Response<Value>>,
  sentOnce: boolean,
): Answer<Value> {
  if (result.status === 'fulfilled') return classifyBody(result.value);
  const error: unknown = result.reason;
  if (!(error instanceof Stripe.errors.StripeError)) return unknown(messageOf(error));

  const { statusCode = 0, headers = {}, code, rawType, requestId } = error;
  const reason = redactSecrets(error.message).replace(/^\[req_\w+\] /, '');
  const refusal = headers[REFUSAL_HEADER];
  if (isRefusalCode(refusal)) return classifyRefusal(refusal, reason, sentOnce);

  const isWrongState = code === 'payment_intent_unexpected_state';
  const isDecline = statusCode === 402 && subjectOf(error).about !== 'account';
  if (error.payment_intent && (isDecline || isWrongState)) {
    const decline = isDecline ? (error.raw as PaymentError) : undefined;
    return { kind: 'intent', intent: error.payment_intent, decline, requestId };
  }
  if (rawType === 'idempotency_error' && statusCode === 400) {
    return { kind: 'lost', reason, otherWriter: true };
  }
  if (statusCode >= 500 && wasReplayed(headers)) {
    return { kind: 'lost', reason: `Stripe keeps answering ${statusCode}` };
  }
  // Only Stripe's own error says that nothing was done: a proxy's can look like anything.
  const isFromStripe =
    rawType === 'invalid_request_error' ||
    (statusCode === 402 && rawType === 'card_error') ||
    (statusCode === 401 && Boolean(rawType));
  if (!isFromStripe) return unknown(reason);
  if (statusCode === 401 || statusCode === 403) {
    return {
      kind: 'blocked',
      code: statusCode === 403 ? PERMISSION_MISSING : undefined,
      reason: `Stripe rejected the key: ${reason}`,
      neverSent: sentOnce,
    };
  }
  // A wrong state can mean paid, and without the PaymentIntent only a read can tell.
  if (![400, 402, 404].includes(statusCode) || isWrongState) return unknown(reason);
  return classifyRejection(error, code ? `${code}: ${reason}` : reason, sentOnce);
}

function classifyRejection(
  error: Stripe.errors.StripeError,
  reason: string,
  sentOnce: boolean,
): Failure {
  const subject = subjectOf(error);
  if (subject.about === 'method' || subject.about === 'request') {
    return { kind: 'rejected', code: error.code, reason, aboutMethod: subject.about === 'method' };
  }
  // Stripe replays the error under this key, even after its cause has gone.
  if (wasReplayed(error.headers ?? {})) return { kind: 'lost', reason };
  return subject.about === 'moment'
    ? { kind: 'deferred', code: error.code, reason, waitMs: subject.waitMs }
    : {
        kind: 'blocked',
        reason: `the Stripe account cannot charge: ${reason}`,
        neverSent: sentOnce,
      };
}

/** The SDK takes any JSON without an `error` for success, even a proxy's `{}` with a 502. */
function classifyBody<Value extends { object: string }>(
  value: Stripe.Response<Value>,
): Answer<Value> {
  const { statusCode, headers, requestId } = value.lastResponse;
  if (statusCode !== 200 || typeof value.object !== 'string') {
    return unknown(`an answer with status ${statusCode} was not Stripe's`);
  }
  return { kind: 'ok', value, replayed: wasReplayed(headers), requestId };
}

function classifyRefusal(code: RefusalCode, message: string, sentOnce: boolean): Failure {
  const reason = `the vault refused (${code}): ${message}`;
  if (isPassingRefusal(code)) return unknown(reason);
  if (STOPS_THE_RUN.includes(code)) return { kind: 'blocked', code, reason, neverSent: sentOnce };
  return { kind: 'refused', code, reason };
}

function wasReplayed(headers: Record<string, string>): boolean {
  return headers['idempotent-replayed'] === 'true';
}

function unknown(reason: string): Failure {
  return { kind: 'unknown', reason };
}

/** A restricted key may not make this request. */
export function lacksPermission(answer: Answer<unknown>): boolean {
  return answer.kind === 'blocked' && answer.code === PERMISSION_MISSING;
}

/** Stripe or the vault gave no usable answer. Asking again later may get one. */
export class NoAnswer extends Error {
  override readonly name = 'NoAnswer';
  readonly code = 'stripe_unavailable';
}

/** Nothing gets through to Stripe until an operator fixes the cause. */
export class Blocked extends Error {
  override readonly name = 'Blocked';
}

/** A restricted key may not make this one request. */
export class NotPermitted extends Blocked {}

export function errorFor(failure: Failure): NoAnswer | Blocked {
  if (failure.kind === 'intent')
    return new NoAnswer(`${failure.intent.id} is ${failure.intent.status}`);
  if (failure.kind !== 'blocked') return new NoAnswer(failure.reason);
  return lacksPermission(failure) ? new NotPermitted(failure.reason) : new Blocked(failure.reason);
}

/** For reads: gives the object, and throws on any other answer. */
export function valueOf<Value>(answer: Answer<Value>): Value {
  if (answer.kind === 'ok') return answer.value;
  throw errorFor(answer);
}
