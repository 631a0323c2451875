/** An exact sum, as Stripe's API takes it: an integer in minor units and a lower-case currency. */
export interface Money {
  amountMinor: number;
  currency: string;
}
