import type { SkipTarget } from '../domain/option-values.js';
import { type Status, wasPaid } from '../domain/statuses.js';
import type { ChosenBill } from './chosen-bills.js';
import { isTarget } from './interventions.js';

/** Why an intervention did not take effect on a bill, and whether an operator must act on that. */
export interface Remark {
  text: string;
  personNeeded?: boolean;
}

export interface Remarks {
  /** For a named bill as it is afterwards. `before` holds the same customer's earlier rows. */
  onBill: (bill: ChosenBill, before: ChosenBill[]) => Remark | undefined;
  /** For a whole run's bills in each status. */
  byStatus: Partial<Record<Status, Remark>>;
}

const NEEDS_APPROVAL: Remark = {
  text: 'only a new approval reopens it: run its file again',
  personNeeded: true,
};

export const RETRY_REMARKS: Remarks = {
  onBill({ status, becoming, methodBarred }) {
    if (becoming === 'pending') return { text: 'tried as soon as its correction takes effect' };
    if (becoming !== null) return { text: `not retried: it is about to be ${becoming}` };
    if (status === 'needs_customer' && methodBarred) {
      return { text: 'that payment method is never tried again' };
    }
    return RETRY_REMARKS.byStatus[status];
  },
  byStatus: {
    held: { text: 'not retried until it is released', personNeeded: true },
    unknown: {
      text: 'not retried until Stripe says what became of the last attempt',
      personNeeded: true,
    },
    processing: { text: 'not retried while a debit is on its way' },
    failed: NEEDS_APPROVAL,
    cancelled: NEEDS_APPROVAL,
  },
};

const REJECTED_ROW: Remark = {
  text: 'a rejected row cannot be charged: fix it and run the file again, or skip it',
  personNeeded: true,
};

export const RELEASE_REMARKS: Remarks = {
  onBill({ key, status, setAside, becoming }, before) {
    if (status === 'held' && setAside) return REJECTED_ROW;
    if (status === 'held') {
      const text = becoming ? `not released: it is about to be ${becoming}` : 'held again';
      return { text, personNeeded: true };
    }
    const wasHeld = before.some((row) => row.key === key && row.status === 'held');
    return wasHeld ? undefined : { text: 'it was not held' };
  },
  byStatus: { held: REJECTED_ROW },
};

export function skipRemarks(only?: SkipTarget): Remarks {
  return {
    onBill: (bill, before) => (isTarget(bill, only) ? whyNotSkipped(bill, before) : undefined),
    byStatus: {},
  };
}

function whyNotSkipped({ status }: ChosenBill, before: ChosenBill[]): Remark | undefined {
  if (status === 'skipped') return undefined;
  if (status === 'processing') {
    return {
      text: 'a debit is on its way: the bill is skipped only if it fails',
      personNeeded: true,
    };
  }
  if (!wasPaid(status)) {
    return { text: 'skipped once its PaymentIntent is seen cancelled', personNeeded: true };
  }
  // If the bill was paid already, the operator meant the customer's rejected row.
  const meantRow =
    before.some((row) => row.setAside) &&
    before.some((row) => !row.setAside && wasPaid(row.status));
  if (meantRow) return undefined;
  if (status !== 'paid') return { text: 'not skipped: it was paid, and the money has gone back' };
  return { text: 'not skipped: to give the money back, use billonce refund', personNeeded: true };
}
