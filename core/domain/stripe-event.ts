/**
 * What one of Stripe's events claims. Events come late, twice and out of order, so one only
 * prompts a read of Stripe: nothing in it is recorded as a fact.
 */
export interface StripeEvent {
  eventId: string;
  /** `reversed`: a dispute has moved on, or a refund has failed. */
  kind: 'succeeded' | 'processing' | 'failed' | 'canceled' | 'refunded' | 'reversed' | 'new_method';
  /** The PaymentIntent or, for `new_method`, the customer. */
  subject: string;
  /** The charge, the sum refunded so far, or the new payment method if the event names one. */
  claim: string | null;
}

/** A place in Stripe's list of events. */
export interface EventMark {
  id: string;
  /** By Stripe's clock. */
  createdAtMs: number;
}
