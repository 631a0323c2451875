/** Something that Stripe Billing collects by itself: an open invoice, or a live subscription. */
export interface StripeDebt {
  customer: string;
  kind: 'invoice' | 'subscription';
  id: string;
  /** An invoice's number. A subscription has none. */
  number: string | null;
  /** Each amount that a source's row for it might have. */
  amountsMinor: number[];
  currency: string;
}
