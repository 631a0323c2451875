import type Stripe from 'stripe';
import { SKIP_METADATA } from '../../vault/protocol.js';
import type { Bill, CommittedAttempt } from '../domain/bill.js';
import type { IntentOutcome, Obstacle, Outcome } from '../domain/outcome.js';
import { runLabel } from '../domain/run.js';
import { type Failure, NoAnswer, errorFor, valueOf } from './answer.js';
import type { Gateway } from './gateway.js';
import { idempotencyKey } from './idempotency-key.js';
import { outcomeOfIntent } from './intent-outcome.js';
import { metadataFor } from './metadata.js';

/** The charge has the time of payment. */
const WITH_CHARGE = ['latest_charge'];

export type Creation =
  | { kind: 'created'; paymentIntent: string; createdAtMs: number }
  /** This create's key will never give a PaymentIntent that can be confirmed. */
  | { kind: 'lost'; reason: string }
  /** Another ledger has used this create's key, on other terms. */
  | { kind: 'conflict' }
  | Obstacle;

/** Moves no money. */
export async function createIntent(gateway: Gateway, bill: Bill): Promise<Creation> {
  const key = idempotencyKey(bill.key, 'create', bill.createNumber);
  const parameters = createParameters(bill);
  const answer = await gateway.write({ grantId: runLabel(bill) }, key, (stripe, options) =>
    stripe.paymentIntents.create(parameters, options),
  );
  // A create names no payment method.
  if (answer.kind === 'rejected') return { ...answer, aboutMethod: false };
  if (answer.kind === 'lost' && answer.otherWriter) return { kind: 'conflict' };
  if (answer.kind !== 'ok') return knownFailure(answer);

  // A replay is an old snapshot. After a restore it can show one that has since been cancelled.
  const { id, created } = answer.value;
  if (answer.replayed && (await readIntent(gateway, id)).kind === 'canceled') {
    return { kind: 'lost', reason: `${id} is already cancelled` };
  }
  return { kind: 'created', paymentIntent: id, createdAtMs: created * 1000 };
}

/** The one call that moves money. */
export async function confirmIntent(gateway: Gateway, attempt: CommittedAttempt): Promise<Outcome> {
  const { paymentIntent, paymentMethod } = attempt;
  const key = idempotencyKey(attempt.key, 'confirm', paymentIntent, attempt.attempt);
  const mandate = attempt.mandate ?? undefined;
  const expand = attempt.expandsCharge ? WITH_CHARGE : undefined;
  const parameters = { payment_method: paymentMethod, mandate, off_session: true, expand };
  const answer = await gateway.write({ grantId: runLabel(attempt) }, key, (stripe, options) =>
    stripe.paymentIntents.confirm(paymentIntent, parameters, options),
  );
  if (answer.kind === 'ok') return outcomeOfConfirm(answer.value, answer.requestId);
  if (answer.kind === 'intent') {
    const { intent, decline, requestId } = answer;
    if (decline) {
      // The PaymentIntent's own error can be missing, or be that of an earlier attempt.
      const { last_payment_error: recorded } = intent;
      const isSameMethod = recorded?.payment_method?.id === paymentMethod;
      const method = decline.payment_method ?? (isSameMethod ? recorded.payment_method : undefined);
      const error = { ...decline, payment_method: method };
      return outcomeOfConfirm({ ...intent, last_payment_error: error }, requestId);
    }
    const outcome = outcomeOfIntent(intent, requestId);
    if (outcome.kind !== 'idle' && outcome.kind !== 'declined') return outcome;
    return { kind: 'rejected', reason: 'Stripe cannot use the payment method', aboutMethod: true };
  }
  if (answer.kind === 'deferred') return answer;
  if (answer.kind === 'lost' && answer.otherWriter) {
    const seen = await readIntent(gateway, paymentIntent);
    return seen.kind === 'idle' || seen.kind === 'declined' ? { kind: 'conflict' } : seen;
  }
  // A vault that has lost its data learns the PaymentIntent's amount when the retry reads it.
  if (answer.kind === 'refused' && answer.code === 'payment_intent_not_priced') {
    throw new NoAnswer(answer.reason);
  }
  return knownFailure(answer);
}

function outcomeOfConfirm(intent: Stripe.PaymentIntent, requestId?: string): IntentOutcome {
  const outcome = outcomeOfIntent(intent, requestId);
  return outcome.kind === 'declined' ? { ...outcome, answersConfirm: true } : outcome;
}

export async function readIntent(gateway: Gateway, id: string): Promise<IntentOutcome> {
  return (await readIntentWithSecret(gateway, id)).outcome;
}

/** The secret is null once the PaymentIntent is paid, processing or cancelled. */
export async function readIntentWithSecret(
  gateway: Gateway,
  id: string,
): Promise<{ outcome: IntentOutcome; clientSecret: string | null }> {
  const intent = valueOf(
    await gateway.read((stripe) => stripe.paymentIntents.retrieve(id, { expand: WITH_CHARGE })),
  );
  const clientSecret = intent.status.startsWith('requires_') ? intent.client_secret : null;
  return { outcome: outcomeOfIntent(intent), clientSecret };
}

/**
 * Writes a skip on a PaymentIntent, for any ledger to find. Stripe allows no change to a cancelled
 * one, so this comes first. If Stripe refuses it, the cancel still goes ahead.
 */
export async function markSkipped(
  gateway: Gateway,
  bill: Bill,
  id: string,
  mark: string,
): Promise<void> {
  const key = idempotencyKey(bill.key, 'skip', id, bill.attempt, bill.faults);
  const answer = await gateway.write('reader', key, (stripe, options) =>
    stripe.paymentIntents.update(id, { metadata: { [SKIP_METADATA]: mark } }, options),
  );
  if (['unknown', 'lost', 'deferred'].includes(answer.kind)) {
    throw new NoAnswer(`the skip could not be written on ${id}`);
  }
}

/** Always safe to try. Gives the PaymentIntent as it then stands, which may be paid. */
export async function cancelIntent(
  gateway: Gateway,
  bill: Pick<Bill, 'key' | 'attempt' | 'faults'>,
  id: string,
): Promise<IntentOutcome> {
  // Each try has its own key, so that an error stored under an earlier one is not replayed.
  const key = idempotencyKey(bill.key, 'cancel', id, bill.attempt, bill.faults);
  const answer = await gateway.write('reader', key, (stripe, options) =>
    stripe.paymentIntents.cancel(id, { cancellation_reason: 'abandoned' }, options),
  );
  if (answer.kind === 'ok') return outcomeOfIntent(answer.value, answer.requestId);
  if (answer.kind === 'blocked') throw errorFor(answer);
  return readIntent(gateway, id);
}

function createParameters(bill: Bill): Stripe.PaymentIntentCreateParams {
  const { amountMinor, currency, details } = bill.terms;
  return {
    amount: amountMinor,
    currency,
    customer: bill.customer,
    description: details.description,
    statement_descriptor_suffix: details.statementSuffix,
    receipt_email: details.receiptEmail,
    metadata: metadataFor(bill),
  };
}

function knownFailure(failure: Failure): Obstacle | { kind: 'lost'; reason: string } {
  if (failure.kind === 'unknown' || failure.kind === 'intent' || failure.kind === 'deferred') {
    throw errorFor(failure);
  }
  return failure;
}
