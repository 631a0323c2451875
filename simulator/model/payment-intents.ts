import type Stripe from 'stripe';
import type { Account } from './account.js';
import {
  checkChargesEnabled,
  createCharge,
  failedAttempt,
  settleDebit,
  throwIfDeclined,
} from './charges.js';
import { activeCustomer, checkUsableBy, resolveMethod } from './customers.js';
import { type ApiError, invalid } from './errors.js';
import { type MandateChoice, checkMandate } from './mandates.js';
import type { Charge, FailedAttempt, PaymentIntent, PaymentMethod } from './records.js';
import {
  AUTHENTICATION_NOT_HANDLED,
  AUTHENTICATION_REQUIRED,
  type Decline,
} from './test-methods.js';

export interface Confirmation extends MandateChoice {
  payment_method?: string;
  error_on_requires_action?: boolean;
  return_url?: string;
}

/** Whether it can still be changed, confirmed or cancelled. */
export function isOpen(intent: PaymentIntent): boolean {
  return intent.status.startsWith('requires_');
}

function unexpectedState(intent: PaymentIntent, message: string): ApiError {
  return invalid(message, { code: 'payment_intent_unexpected_state', intent });
}

export function checkOpen(intent: PaymentIntent, action: string): void {
  if (isOpen(intent)) return;
  const message = `You cannot ${action} this PaymentIntent: it has a status of ${intent.status}.`;
  throw unexpectedState(intent, message);
}

export function cancel(
  account: Account,
  intent: PaymentIntent,
  reason: Stripe.PaymentIntent.CancellationReason | null,
): PaymentIntent {
  checkOpen(intent, 'cancel');
  const cancellation = { at: account.clock.nowSeconds, reason };
  const canceled = { ...intent, status: 'canceled', lastFailure: null, cancellation } as const;
  return account.emit('payment_intent.canceled', account.intents.put(canceled));
}

export function confirm(account: Account, intent: PaymentIntent, how: Confirmation): PaymentIntent {
  checkOpen(intent, 'confirm');
  checkChargesEnabled(account);
  if (intent.failureCount >= account.settings.confirmLimit) {
    const message = 'This PaymentIntent was confirmed too many times and has been canceled.';
    throw unexpectedState(cancel(account, intent, null), message);
  }
  const method = chooseMethod(account, intent, how.payment_method);
  checkConfirmation(intent, method, how);

  const { needsAuthentication } = method.behaviour;
  let decline = checkMandate(account, method, how) ?? method.behaviour.decline;
  if (how.off_session) {
    if (needsAuthentication && needsAuthentication !== 'on_session')
      decline = AUTHENTICATION_REQUIRED;
  } else if (needsAuthentication) {
    if (!how.error_on_requires_action) return awaitAuthentication(account, intent, method);
    decline = AUTHENTICATION_NOT_HANDLED;
  }
  const attempted = decline?.noCharge
    ? fail(account, intent, { decline, method, charge: null })
    : attempt(account, intent, method, decline);
  throwIfDeclined(attempted.lastFailure, attempted);
  return attempted;
}

/** The customer is present and passes authentication, and a card's issuer approves. */
export function payOnSession(account: Account, intent: PaymentIntent): void {
  const method = intent.lastFailure?.method ?? chooseMethod(account, intent, undefined);
  attempt(account, intent, method, undefined);
}

/** The default in `invoice_settings` is never picked, but the legacy default source is. */
function chooseMethod(account: Account, intent: PaymentIntent, named?: string): PaymentMethod {
  const { customer } = intent.terms;
  const owner = customer === null ? null : activeCustomer(account, customer, 'customer');
  const id = named ?? intent.paymentMethod ?? owner?.defaultSource;
  if (!id) {
    const message = 'You cannot confirm this PaymentIntent: it is missing a payment method.';
    throw unexpectedState(intent, message);
  }
  const method = resolveMethod(account, id, 'payment_method');
  checkUsableBy(method, customer);
  return method;
}

function checkConfirmation(intent: PaymentIntent, method: PaymentMethod, how: Confirmation): void {
  const { type } = method.behaviour;
  if (intent.allowedTypes) {
    if (!intent.allowedTypes.includes(type)) {
      const message = `This PaymentIntent does not allow the payment method type ${type}.`;
      throw invalid(message, { param: 'payment_method' });
    }
  } else if (how.error_on_requires_action) {
    const param = 'error_on_requires_action';
    throw invalid(`${param} cannot be used with automatic payment methods.`, { param });
  } else if (intent.allowsRedirects && !how.off_session && !how.return_url) {
    const message = 'Automatic payment methods may redirect, so you must provide a return_url.';
    throw invalid(message, { param: 'return_url' });
  }
  if (type === 'card' && intent.terms.descriptor !== null) {
    const message = 'Cards take statement_descriptor_suffix, not statement_descriptor.';
    throw invalid(message, { param: 'statement_descriptor' });
  }
}

function awaitAuthentication(
  account: Account,
  intent: PaymentIntent,
  method: PaymentMethod,
): PaymentIntent {
  const changes = { status: 'requires_action', paymentMethod: method.id, lastFailure: null };
  const waiting = account.intents.put({ ...intent, ...changes });
  return account.emit('payment_intent.requires_action', waiting);
}

export function attempt(
  account: Account,
  intent: PaymentIntent,
  method: PaymentMethod,
  decline: Decline | undefined,
): PaymentIntent {
  const { terms, id: paymentIntent } = intent;
  const charge = createCharge(account, { terms, method, paymentIntent, decline });
  if (charge.status === 'pending' && !method.behaviour.neverSettles) {
    account.clock.after(account.settings.debitSeconds * 1000, () => {
      const settled = settleDebit(account, charge.id, method.behaviour.decline);
      followCharge(account, account.intents.get(paymentIntent), settled);
    });
  }
  return followCharge(account, intent, charge);
}

function followCharge(account: Account, intent: PaymentIntent, charge: Charge): PaymentIntent {
  const charged = { ...intent, latestCharge: charge.id };
  const failed = failedAttempt(charge);
  if (failed) return fail(account, charged, failed);
  const status = charge.status === 'succeeded' ? 'succeeded' : 'processing';
  const changes = { status, paymentMethod: charge.method.id, lastFailure: null };
  return account.emit(`payment_intent.${status}`, account.intents.put({ ...charged, ...changes }));
}

export function fail(
  account: Account,
  intent: PaymentIntent,
  lastFailure: FailedAttempt,
): PaymentIntent {
  const failed = account.intents.put({
    ...intent,
    status: 'requires_payment_method',
    paymentMethod: null,
    lastFailure,
    failureCount: intent.failureCount + 1,
  });
  return account.emit('payment_intent.payment_failed', failed);
}
