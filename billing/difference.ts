import type { Money } from './money.js';

export type DifferenceKind =
  | 'paid_not_recorded'
  | 'recorded_not_paid'
  | 'wrong_amount'
  | 'paid_twice'
  | 'refunded_outside'
  | 'disputed'
  | 'look_alike'
  | 'out_of_date'
  | 'vault_disagrees';

/** One thing on which the ledger, the vault and Stripe do not agree. */
export interface Difference extends Money {
  kind: DifferenceKind;
  /** Stripe proved it, and the ledger now says so too. Otherwise it needs a person. */
  recorded: boolean;
  customer: string;
  paymentIntent: string | null;
  detail: string;
}
