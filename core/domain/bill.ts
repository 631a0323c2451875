import type { Allocation } from './invoice.js';
import type { Money } from './money.js';
import type { Reason } from './reasons.js';
import type { RunName } from './run.js';
import type { Status } from './statuses.js';

/** What the user's rows say besides the sum. A field that they leave empty is absent. */
export interface Details {
  /** The invoices that the bill pays, sorted. */
  references?: string[];
  /** Absent from a bill of release 0.1.0, which kept only its references and its sum. */
  invoices?: Allocation[];
  /** Suspected duplicates, by id, that the approved plan accepted. */
  shownPayments?: string[];
  description?: string;
  statementSuffix?: string;
  receiptEmail?: string;
  metadata?: Record<string, string>;
  /** A method named here is the only one tried; otherwise the customer's default is. */
  paymentMethod?: string;
  /** For debits that Stripe will not take unless their mandate is named. */
  mandate?: string;
}

/** What was approved. These are the stored parameters of the bill's PaymentIntent. */
export interface Terms extends Money {
  planId: string;
  details: Details;
}

/** A decision that takes effect once the bill's PaymentIntent has been seen `canceled`. */
export interface Closing {
  status: Extract<Status, 'cancelled' | 'failed' | 'skipped' | 'pending' | 'held'>;
  reason: Reason | null;
  /** A correction: the bill starts again on these terms. */
  terms?: Terms;
}

/** The payment method that last failed a bill. */
export interface FailedMethod {
  paymentMethod: string;
  /** Declines in a row, immediate and late alike. */
  times: number;
  toAuthenticate?: true;
  /** The card as it was declined. Set only if a renewal would earn it another try. */
  cardVersion?: string;
  /** Stripe has just rejected it, and the next attempt must look for another. */
  justRejected?: true;
}

export interface Bill extends RunName {
  key: string;
  customer: string;
  terms: Terms;
  status: Status;
  reason: Reason | null;
  /** When the bill is next attempted or polled. Null while it is held, and once it is final. */
  dueAtMs: number | null;
  closing: Closing | null;

  /** Numbers the idempotency key of the create. It goes up when a create is abandoned. */
  createNumber: number;
  /** The only PaymentIntent that is ever confirmed. */
  paymentIntent: string | null;
  canceledIntents: string[];
  /** The latest charge seen on the PaymentIntent. It tells a new decline from an old one. */
  charge: string | null;
  /** What Stripe has given back, or is giving back, whoever asked for it. */
  refundedMinor: number;

  /** The number of the attempt that is open, or else of the next one. */
  attempt: number;
  /** Set from the moment that the attempt is committed until its outcome is recorded. */
  openAttempt: { committedAtMs: number; priorStatus: Status } | null;
  /** The method of the open attempt or the next one. Null: look the customer's default up. */
  paymentMethod: string | null;

  declined: FailedMethod | null;
  /** Methods that are blocked for this bill alone. */
  blockedMethods: string[];
  /** Tries in a row that got no answer. It sets the back-off. */
  faults: number;
}

/** Names one attempt at one bill. It is all that a child workflow is given. */
export interface AttemptRef {
  key: string;
  attempt: number;
}

/** The stored parameters of a confirm, which every resend repeats unchanged. */
export interface CommittedAttempt extends AttemptRef, RunName {
  paymentIntent: string;
  paymentMethod: string;
  mandate?: string | null;
  /** False for a bill of release 0.1.0, which may have sent this confirm without it. */
  expandsCharge: boolean;
}

export function mayTryMethod(bill: Bill, paymentMethod: string): boolean {
  if (bill.blockedMethods.includes(paymentMethod)) return false;
  if (paymentMethod !== bill.declined?.paymentMethod) return true;
  return bill.status !== 'needs_customer' && !bill.declined.justRejected;
}

/** The bill with its last method's declines forgotten, if that card has since been renewed. */
export function afterRenewal<Given extends Bill>(bill: Given, cardVersion?: string): Given {
  const { paymentMethod, cardVersion: declinedVersion } = bill.declined ?? {};
  if (!cardVersion || !declinedVersion || cardVersion === declinedVersion) return bill;
  const blockedMethods = bill.blockedMethods.filter((method) => method !== paymentMethod);
  return { ...bill, declined: null, blockedMethods };
}
