import type { Money } from './money.js';

/** A PaymentIntent as Stripe lists it, whoever made it. */
export interface ListedPayment extends Money {
  paymentIntent: string;
  /** Null if billonce did not make it. */
  billKey: string | null;
  customer: string | null;
  /** Stripe's own. */
  status: string;
  charge: string | null;
  refundedMinor: number;
  /** Has been disputed, whatever came of it. */
  disputed: boolean;
  createdAtMs: number;
}

/** Payments of one sum by one customer that are this close may be the same debt paid twice. */
export const DUPLICATE_WINDOW_DAYS = 20;

export function movesMoney({ status }: Pick<ListedPayment, 'status'>): boolean {
  return status === 'succeeded' || status === 'processing';
}
