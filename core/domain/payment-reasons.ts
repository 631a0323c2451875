import type { ListedPayment, SuspectedPayment } from './listed-payment.js';
import { periodAt } from './period.js';
import type { CodedReason, Wordings } from './reasons.js';

export interface Suspicion {
  /** Their ids. A release accepts these, and no others. */
  payments: string[];
  /** Of the first. `skipped`: another ledger cancelled it for a skip. */
  match: SuspectedPayment['match'] | 'skipped';
  date: string;
}

export interface OtherIntent {
  paymentIntent: string;
}

const MATCHES = {
  invoice: 'another billonce ledger collected the same invoice',
  reference: 'the customer made a payment that names the invoice',
  amount: 'the customer paid the same amount',
  skipped: 'another billonce ledger skipped the same invoice, which it had tried',
};

/** Why other payments in Stripe hold a bill. */
export const PAYMENT_WORDINGS = {
  suspected_duplicate: ({ payments, match, date }: Suspicion) =>
    `${MATCHES[match]} on ${date} (${payments.join(', ')}): if it is still owed, release it`,
  paid_by_other_ledger: ({ paymentIntent }: OtherIntent) =>
    `another billonce ledger has collected an invoice of this bill (${paymentIntent}): ` +
    'run the file again, or skip it',
  key_paid_by_other_ledger: ({ paymentIntent }: OtherIntent) =>
    `another billonce ledger has billed the customer for this period (${paymentIntent}): ` +
    'run the file again',
  open_in_other_ledger: ({ paymentIntent }: OtherIntent) =>
    `another billonce ledger is collecting an invoice of this bill (${paymentIntent}): ` +
    'skip it, or cancel that PaymentIntent and release it',
  other_writer:
    'another billonce ledger has just sent this bill to Stripe on other terms: ' +
    'run the file again, or release it after 24 hours',
  tried_by_other_ledger:
    'another billonce ledger has just tried its PaymentIntent: if none is collecting it, release it',
  partly_skipped_in_stripe: 'another billonce ledger skipped some of its invoices',
  skipped_in_stripe: 'its PaymentIntent was cancelled in Stripe for a skip',
} satisfies Wordings;

/** The reason for a hold on account of these payments, of which there is at least one. */
export function suspectedDuplicate(
  suspects: { payment: ListedPayment; match: Suspicion['match'] }[],
): CodedReason {
  const [{ payment, match }] = suspects as [(typeof suspects)[number]];
  return {
    code: 'suspected_duplicate',
    payments: suspects.map((suspect) => suspect.payment.id),
    match,
    date: periodAt(payment.createdAtMs, 'day'),
  };
}
