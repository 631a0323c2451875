// Stored records in Stripe's shapes. The SDK's declarations check each field's name and type.
import type Stripe from 'stripe';
import type * as records from '../model/records.js';

export function customer(
  row: records.Customer,
  livemode: boolean,
): Partial<Stripe.Customer> | Stripe.DeletedCustomer {
  if (row.deleted) return { id: row.id, object: 'customer', deleted: true };
  return {
    id: row.id,
    object: 'customer',
    balance: 0,
    created: row.created,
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
  };
}

function lastPaymentError(
  failed: records.Charge | null,
  livemode: boolean,
): Stripe.PaymentIntent.LastPaymentError | null {
  if (!failed?.decline) return null;
  return {
    type: 'card_error',
    code: failed.decline.code,
    decline_code: failed.decline.declineCode,
    advice_code: failed.decline.adviceCode,
    message: failed.decline.message,
    charge: failed.id,
    payment_method: paymentMethod(failed.method, livemode) as Stripe.PaymentMethod,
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
    client_secret: `${row.id}_secret_simulated`,
    created: row.created,
    currency: terms.currency,
    customer: terms.customer,
    description: terms.description,
    last_payment_error: lastPaymentError(row.lastFailure, livemode),
    latest_charge: row.latestCharge,
    livemode,
    metadata: terms.metadata,
    next_action: row.status === 'requires_action' ? { type: 'use_stripe_sdk' } : null,
    payment_method: row.paymentMethod,
    payment_method_types: [...(row.allowedTypes ?? ['card', 'sepa_debit', 'us_bank_account'])],
    receipt_email: terms.receiptEmail,
    statement_descriptor: terms.descriptor,
    statement_descriptor_suffix: terms.descriptorSuffix,
    status: row.status,
  };
}

export function charge(row: records.Charge, livemode: boolean): Partial<Stripe.Charge> {
  const { terms } = row;
  return {
    id: row.id,
    object: 'charge',
    amount: terms.amountMinor,
    amount_captured: row.status === 'failed' ? 0 : terms.amountMinor,
    amount_refunded: row.refundedMinor,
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
    payment_method_details: { type: row.method.behaviour.type },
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
    charge: row.charge.id,
    created: row.created,
    currency: row.charge.terms.currency,
    customer: row.charge.terms.customer,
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
    charge: row.charge.id,
    created: row.created,
    currency: row.charge.terms.currency,
    is_charge_refundable: row.status === 'warning_needs_response',
    livemode,
    metadata: {},
    payment_intent: row.charge.paymentIntent,
    reason: row.charge.method.behaviour.type === 'card' ? 'fraudulent' : 'debit_not_authorized',
    status: row.status,
  };
}
