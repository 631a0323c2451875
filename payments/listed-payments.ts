import type Stripe from 'stripe';
import type { ListedPayment } from '../billing/listed-payment.js';
import { BILL_KEY_METADATA } from '../vault/protocol.js';
import type { Gateway } from './gateway.js';
import { idOf } from './intent-outcome.js';

/**
 * The account's PaymentIntents in a span of time, newest first. Lists are consistent at once;
 * Search is not, and an empty result from it proves nothing.
 */
export async function* listPayments(
  gateway: Gateway,
  span: { sinceMs: number; untilMs?: number },
): AsyncGenerator<ListedPayment[]> {
  const created = {
    gte: Math.floor(span.sinceMs / 1000),
    lte: span.untilMs && Math.ceil(span.untilMs / 1000),
  };
  const pages = gateway.pages((stripe, paging) =>
    stripe.paymentIntents.list({ created, ...paging }),
  );
  for await (const page of pages) yield page.map(asListed);
}

export function asListed(intent: Stripe.PaymentIntent): ListedPayment {
  return {
    paymentIntent: intent.id,
    billKey: intent.metadata[BILL_KEY_METADATA] ?? null,
    customer: idOf(intent.customer),
    amountMinor: intent.amount,
    currency: intent.currency,
    status: intent.status,
    charge: idOf(intent.latest_charge),
    createdAtMs: intent.created * 1000,
  };
}
