import type { Bill } from './bill.js';
import type { SeenRefund } from './refund.js';

/** What has gone back to the customer since a payment succeeded. */
export interface Reversals {
  /** Refunds that have succeeded or are on their way. */
  refundedMinor: number;
  /** The part of that which billonce did not ask for. */
  refundedOutsideMinor: number;
  /** Why the money is, or was finally, taken back by a dispute or a returned debit. */
  dispute: string | null;
  /** Newest first, failed ones too. */
  refunds: SeenRefund[];
}

/** A paid bill after its refunds and disputes. A partial refund leaves it `paid`. */
export function applyReversals(bill: Bill, { refundedMinor, dispute }: Reversals): Bill {
  const whole = refundedMinor >= bill.terms.amountMinor;
  const status = dispute !== null ? 'disputed' : whole ? 'refunded' : 'paid';
  if (status === bill.status && refundedMinor === bill.refundedMinor) return bill;
  const reason = dispute === null ? null : ({ code: 'disputed', claim: dispute } as const);
  return { ...bill, status, refundedMinor, reason };
}
