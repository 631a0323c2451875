// Stored records in Stripe's shapes. The SDK's declarations check each field's name and type.
import type Stripe from 'stripe';
import { clientSecretOf } from '../model/browser-payments.js';
import { holdsFunds } from '../model/disputes.js';
import type * as records from '../model/records.js';
import { transaction } from './balance-objects.js';

export function customer(
  row: records.Customer,
  livemode: boolean,
): Partial<Stripe.Customer> | Stripe.DeletedCustomer {
  if (row.deleted) return { id: row.id, object: 'customer', deleted: true };
  return {
    id: row.id,
    object: 'customer',
    balance: row.balanceMinor,
    created: row.created,
    currency: row.currency,
    default_source: row.defaultSource,
    description: row.description,
    email: row.email,
    invoice_settings: {
      custom_fields: null,
      default_payment_method: row.defaultPaymentMethod,
      footer: null,
      rendering_options: null,
    },
    livemode,
    metadata: row.metadata,
    name: row.name,
    preferred_locales: [...row.preferredLocales],
    test_clock: row.testClock,
  };
}

export function paymentMethod(
  row: records.PaymentMethod,
  livemode: boolean,
): Partial<Stripe.PaymentMethod> {
  return {
    id: row.id,
    object: 'payment_method',
    created: row.created,
    customer: row.customer,
    livemode,
    metadata: {},
    type: row.behaviour.type,
    [row.behaviour.type]: methodDetails(row),
  };
}

function methodDetails({
  behaviour,
  fingerprint,
  expiryMonth,
  expiryYear,
  blockedFor,
}: records.PaymentMethod): object {
  switch (behaviour.type) {
    case 'card':
      return {
        brand: behaviour.brand ?? 'visa',
        country: behaviour.needsMandate ? 'IN' : 'US',
        exp_month: expiryMonth,
        exp_year: expiryYear,
        fingerprint,
      } satisfies Partial<Stripe.PaymentMethod.Card>;
    case 'us_bank_account':
      return {
        fingerprint,
        status_details: blockedFor ? { blocked: { network_code: null, reason: blockedFor } } : {},
      };
    default:
      return { fingerprint };
  }
}

export function mandate(row: records.Mandate, livemode: boolean): Partial<Stripe.Mandate> {
  return {
    id: row.id,
    object: 'mandate',
    livemode,
    payment_method: row.method.id,
    payment_method_details: { type: row.method.behaviour.type },
    status: row.status,
    type: 'multi_use',
  };
}

export function paymentError(
  { decline, method, charge }: records.FailedAttempt,
  livemode: boolean,
): Stripe.PaymentIntent.LastPaymentError {
  return {
    type: 'card_error',
    code: decline.code,
    decline_code: decline.declineCode,
    advice_code: decline.adviceCode,
    network_advice_code: decline.networkAdviceCode,
    network_decline_code: decline.networkDeclineCode,
    message: decline.message,
    charge: charge ?? undefined,
    payment_method: paymentMethod(method, livemode) as Stripe.PaymentMethod,
  };
}

export function paymentIntent(
  row: records.PaymentIntent,
  livemode: boolean,
): Partial<Stripe.PaymentIntent> {
  const { terms } = row;
  return {
    id: row.id,
    object: 'payment_intent',
    amount: terms.amountMinor,
    amount_capturable: 0,
    amount_received: row.status === 'succeeded' ? terms.amountMinor : 0,
    automatic_payment_methods: row.allowedTypes
      ? null
      : { enabled: true, allow_redirects: row.allowsRedirects ? 'always' : 'never' },
    canceled_at: row.cancellation?.at ?? null,
    cancellation_reason: row.cancellation?.reason ?? null,
    capture_method: 'automatic_async',
    client_secret: clientSecretOf(row),
    created: row.created,
    currency: terms.currency,
    customer: terms.customer,
    description: terms.description,
    last_payment_error: row.lastFailure && paymentError(row.lastFailure, livemode),
    latest_charge: row.latestCharge,
    livemode,
    metadata: terms.metadata,
    next_action: row.status === 'requires_action' ? { type: 'use_stripe_sdk' } : null,
    payment_method: row.paymentMethod,
    payment_method_types: [
      ...(row.allowedTypes ?? ['card', 'acss_debit', 'sepa_debit', 'us_bank_account']),
    ],
    receipt_email: terms.receiptEmail,
    statement_descriptor: terms.descriptor,
    statement_descriptor_suffix: terms.descriptorSuffix,
    status: row.status,
  };
}

export function charge(row: records.Charge, livemode: boolean): Partial<Stripe.Charge> {
  const { terms } = row;
  const { type } = row.method.behaviour;
  return {
    id: row.id,
    object: 'charge',
    amount: terms.amountMinor,
    amount_captured: row.status === 'failed' ? 0 : terms.amountMinor,
    amount_refunded: row.refundedMinor,
    balance_transaction: row.transaction,
    captured: row.status !== 'failed',
    created: row.created,
    currency: terms.currency,
    customer: terms.customer,
    description: terms.description,
    disputed: row.disputed,
    failure_code: row.decline?.code ?? null,
    failure_message: row.decline?.message ?? null,
    livemode,
    metadata: terms.metadata,
    paid: row.status === 'succeeded',
    payment_intent: row.paymentIntent,
    payment_method: row.method.id,
    payment_method_details: { type, [type]: methodDetails(row.method) },
    receipt_email: terms.receiptEmail,
    refunded: row.refundedMinor === terms.amountMinor,
    statement_descriptor: terms.descriptor,
    statement_descriptor_suffix: terms.descriptorSuffix,
    status: row.status,
  };
}

export function refund(row: records.Refund): Partial<Stripe.Refund> {
  return {
    id: row.id,
    object: 'refund',
    amount: row.amountMinor,
    balance_transaction: row.transaction,
    charge: row.charge.id,
    created: row.created,
    currency: row.charge.terms.currency,
    customer: row.charge.terms.customer,
    failure_balance_transaction: row.failureTransaction ?? undefined,
    failure_reason: row.status === 'failed' ? 'expired_or_canceled_card' : undefined,
    metadata: row.metadata,
    payment_intent: row.charge.paymentIntent,
    reason: row.reason,
    status: row.status,
  };
}

export function dispute(row: records.Dispute, livemode: boolean): Partial<Stripe.Dispute> {
  return {
    id: row.id,
    object: 'dispute',
    amount: row.charge.terms.amountMinor,
    balance_transactions: row.transactions.map((each) => transaction(each, 'available')),
    charge: row.charge.id,
    created: row.created,
    currency: row.charge.terms.currency,
    is_charge_refundable: !holdsFunds(row),
    livemode,
    metadata: {},
    payment_intent: row.charge.paymentIntent,
    reason: row.charge.method.behaviour.type === 'card' ? 'fraudulent' : 'debit_not_authorized',
    status: row.status,
  };
}
