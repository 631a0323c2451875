import type Stripe from 'stripe';
import { BILL_KEY_METADATA } from '../../vault/protocol.js';
import type { ListedPayment } from '../domain/listed-payment.js';
import { valueOf } from './answer.js';
import type { Gateway } from './gateway.js';
import { idOf } from './intent-outcome.js';

export interface Span {
  sinceMs: number;
  untilMs?: number;
}

/**
 * The account's PaymentIntents in a span of time, newest first. Lists are consistent at once;
 * Search is not, and an empty result from it proves nothing.
 */
export async function* listPayments(gateway: Gateway, span: Span): AsyncGenerator<ListedPayment[]> {
  const created = {
    gte: Math.floor(span.sinceMs / 1000),
    lte: span.untilMs && Math.ceil(span.untilMs / 1000),
  };
  const pages = gateway.pages((stripe, paging) =>
    stripe.paymentIntents.list({ created, expand: ['data.latest_charge'], ...paging }),
  );
  for await (const page of pages) yield page.map(asListed);
}

/** One payment as it stands now. Nothing, if Stripe has no such PaymentIntent. */
export async function findPayment(
  gateway: Gateway,
  id: string,
): Promise<ListedPayment | undefined> {
  const answer = await gateway.read((stripe) =>
    stripe.paymentIntents.retrieve(id, { expand: ['latest_charge'] }),
  );
  if (answer.kind === 'rejected' && answer.code === 'resource_missing') return undefined;
  return asListed(valueOf(answer));
}

function asListed(intent: Stripe.PaymentIntent): ListedPayment {
  // Refunds and disputes show on the charge alone.
  const charge = typeof intent.latest_charge === 'object' ? intent.latest_charge : null;
  return {
    paymentIntent: intent.id,
    billKey: intent.metadata[BILL_KEY_METADATA] ?? null,
    customer: idOf(intent.customer),
    amountMinor: intent.amount,
    currency: intent.currency,
    status: intent.status,
    charge: idOf(intent.latest_charge),
    refundedMinor: charge?.amount_refunded ?? 0,
    disputed: charge?.disputed ?? false,
    createdAtMs: intent.created * 1000,
  };
}
