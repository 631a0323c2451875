import type { SkipTarget } from '../domain/option-values.js';
import { isDoubtAboutIdentity } from '../domain/reasons.js';
import { type Status, isFinal, wasPaid } from '../domain/statuses.js';
import type { ChosenBill } from './chosen-bills.js';
import { isTarget } from './skip.js';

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

const SKIPPED: Remark = { text: 'only reopen collects it again' };

export const RETRY_REMARKS: Remarks = {
  onBill(bill) {
    const { status, becoming, methodBarred, setAside } = bill;
    if (status === 'held' && setAside) return onRejectedRow(bill);
    if (status === 'skipped') return SKIPPED;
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

const NEVER_RELEASED = 'a rejected row is never released';
const REJECTED_ROW: Remark = {
  text: `${NEVER_RELEASED}: fix it and run the file again, or skip it`,
  personNeeded: true,
};

function onRejectedRow({ reasonCode, references, customer }: ChosenBill): Remark {
  if (reasonCode === 'too_late') {
    const text = `${NEVER_RELEASED}: run the file with --adjust to settle the difference, or skip it`;
    return { text, personNeeded: true };
  }
  if (!isDoubtAboutIdentity(reasonCode)) return REJECTED_ROW;
  const name = references.join(' ') || customer;
  const text = `${NEVER_RELEASED}: skip ${name} if it is the same debt, or reopen ${name} if it is a new one`;
  return { text, personNeeded: true };
}

export const RELEASE_REMARKS: Remarks = {
  onBill(bill, before) {
    const { key, status, setAside, becoming } = bill;
    if (status === 'held' && setAside) return onRejectedRow(bill);
    if (status === 'held') {
      const text = becoming ? `not released: it is about to be ${becoming}` : 'held again';
      return { text, personNeeded: true };
    }
    if (status === 'skipped') return SKIPPED;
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

function whyNotSkipped(bill: ChosenBill, before: ChosenBill[]): Remark | undefined {
  const { key, series, period, status, becoming } = bill;
  if (status === 'processing') {
    return { text: 'a debit is on its way: the skip holds only if it fails', personNeeded: true };
  }
  if (!wasPaid(status)) {
    const done = becoming === 'skipped' ? 'skipped' : 'corrected';
    const text = `${done} once its PaymentIntent is seen cancelled`;
    return becoming === null ? undefined : { text, personNeeded: true };
  }
  // If the bill was paid already, the operator meant the customer's other bill or rejected row.
  const inRun = before.filter((row) => row.series === series && row.period === period);
  const meantAnother =
    inRun.some((row) => row.key === key && wasPaid(row.status)) &&
    inRun.some((row) => row.setAside || !isFinal(row.status) || row.status === 'skipped');
  if (meantAnother) return undefined;
  if (status !== 'paid') return { text: 'not skipped: it was paid, and the money has gone back' };
  return { text: 'not skipped: to give the money back, use billonce refund', personNeeded: true };
}
