import type Stripe from 'stripe';
import type { ListedPayment } from '../domain/listed-payment.js';
import { valueOf } from './answer.js';
import type { Gateway } from './gateway.js';
import { idOf } from './intent-outcome.js';
import { NO_MARKS, marksOf, skipMarkOf } from './metadata.js';
import { storable } from './storable.js';

/**
 * Only `payment_intents` has what was never confirmed. Only `charges` has a payment with no
 * PaymentIntent, and lists a payment by when it was paid.
 */
export const PAYMENT_LISTS = ['payment_intents', 'charges'] as const;
export type PaymentList = (typeof PAYMENT_LISTS)[number];

export interface Span {
  sinceMs: number;
  untilMs?: number;
}

export interface PaymentPage {
  payments: ListedPayment[];
  /** How far the list reaches, by Stripe's clock. */
  newestMs: number;
}

const MAX_TEXT_LENGTH = 4000;

const CHANGES = [
  'payment_intent.payment_failed',
  'payment_intent.canceled',
  'charge.failed',
  'charge.refunded',
] satisfies Stripe.Event.Type[];

/**
 * The payments in a span of time, in no order. Lists are consistent at once; Search is not, and an
 * empty result from it proves nothing.
 */
export async function* listPayments(
  gateway: Gateway,
  list: PaymentList,
  { sinceMs, untilMs, customer }: Span & { customer?: string },
): AsyncGenerator<PaymentPage> {
  const created = { gte: Math.floor(sinceMs / 1000), lte: untilMs && Math.ceil(untilMs / 1000) };
  const pages = gateway.longList<Stripe.PaymentIntent | Stripe.Charge>(
    (stripe, paging) =>
      list === 'charges'
        ? stripe.charges.list({ customer, expand: ['data.payment_intent'], ...paging })
        : stripe.paymentIntents.list({
            customer,
            expand: ['data.latest_charge'],
            ...paging,
          }),
    created,
  );
  for await (const page of pages) {
    const payments = page.flatMap((object) => asListed(object) ?? []);
    yield { payments, newestMs: (page[0]?.created ?? 0) * 1000 };
  }
}

/** One payment as it stands now. Nothing, if Stripe has no such payment. */
export async function findPayment(
  gateway: Gateway,
  id: string,
): Promise<ListedPayment | undefined> {
  const answer = await gateway.read<Stripe.PaymentIntent | Stripe.Charge>((stripe) =>
    id.startsWith('pi_')
      ? stripe.paymentIntents.retrieve(id, { expand: ['latest_charge'] })
      : stripe.charges.retrieve(id),
  );
  if (answer.kind === 'rejected' && answer.code === 'resource_missing') return undefined;
  return asListed(valueOf(answer));
}

/** The ids of payments that Stripe's events show to have failed, or been cancelled or refunded. */
export async function* changedPayments(
  gateway: Gateway,
  sinceMs: number,
): AsyncGenerator<string[]> {
  const created = { gte: Math.floor(sinceMs / 1000) };
  const pages = gateway.longList(
    (stripe, paging) => stripe.events.list({ types: CHANGES, ...paging }),
    created,
  );
  for await (const events of pages) {
    yield events.map(({ data }) => {
      const object = data.object as Pick<Stripe.Charge, 'id'> & Partial<Stripe.Charge>;
      return idOf(object.payment_intent) ?? object.id;
    });
  }
}

/** Nothing, for a charge that a later one on its PaymentIntent has replaced. */
function asListed(object: Stripe.PaymentIntent | Stripe.Charge): ListedPayment | undefined {
  if (object.object === 'payment_intent') {
    return ofIntent(object, typeof object.latest_charge === 'object' ? object.latest_charge : null);
  }
  const intent = object.payment_intent;
  if (!intent || typeof intent === 'string') return ofCharge(object);
  return idOf(intent.latest_charge) === object.id ? ofIntent(intent, object) : undefined;
}

function ofIntent(intent: Stripe.PaymentIntent, charge: Stripe.Charge | null): ListedPayment {
  const isCharged = charge !== null && charge.status !== 'failed';
  return {
    id: intent.id,
    ...marksOf(intent),
    skipped: skipMarkOf(intent) !== undefined,
    text: textOf(intent),
    customer: idOf(intent.customer),
    amountMinor: intent.amount,
    currency: intent.currency,
    status: intent.status === 'requires_capture' ? 'processing' : intent.status,
    charge: idOf(intent.latest_charge),
    // Refunds and disputes show on the charge alone.
    refundedMinor: charge?.amount_refunded ?? 0,
    disputed: charge?.disputed ?? false,
    createdAtMs: (isCharged ? charge : intent).created * 1000,
    intentCreatedAtMs: intent.created * 1000,
  };
}

function ofCharge(charge: Stripe.Charge): ListedPayment {
  const isSettled = charge.status === 'succeeded' && charge.captured;
  return {
    id: idOf(charge.payment_intent) ?? charge.id,
    ...NO_MARKS,
    skipped: false,
    text: textOf(charge),
    customer: idOf(charge.customer),
    amountMinor: charge.amount,
    currency: charge.currency,
    status: charge.status === 'failed' ? 'canceled' : isSettled ? 'succeeded' : 'processing',
    charge: charge.id,
    refundedMinor: charge.amount_refunded,
    disputed: charge.disputed,
    createdAtMs: charge.created * 1000,
    intentCreatedAtMs: null,
  };
}

function textOf({ description, metadata }: Stripe.PaymentIntent | Stripe.Charge): string {
  const notes = Object.entries(metadata)
    .filter(([key]) => !key.startsWith('billonce_'))
    .map(([key, value]) => `${key}: ${value}`);
  return storable([description ?? [], notes].flat().join('\n').slice(0, MAX_TEXT_LENGTH));
}
