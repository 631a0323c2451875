// What really happened to the money, in the plain form that tests judge by.
import type { Account } from './model/account.js';
import type { Charge, Metadata, PaymentIntent, Refund } from './model/records.js';

export interface BookQuery {
  customer?: string;
  offset?: number;
  limit?: number;
}

interface ChargeEntry {
  charge: string;
  paymentIntent: string | null;
  paymentMethod: string;
  customer: string | null;
  amount: number;
  currency: string;
  metadata: Metadata;
  description: string | null;
  /** The real time at which its request arrived. */
  receivedAtMs: number;
}

export interface PaymentEntry extends ChargeEntry {
  status: 'succeeded' | 'pending';
  amountRefunded: number;
  disputed: boolean;
}

export interface DeclineEntry extends ChargeEntry {
  code: string | undefined;
  declineCode: string | undefined;
}

export interface PaymentIntentEntry extends Pick<
  ChargeEntry,
  'customer' | 'amount' | 'currency' | 'metadata'
> {
  id: string;
  status: PaymentIntent['status'];
}

export interface RefundEntry extends Omit<PaymentIntentEntry, 'status'> {
  charge: string;
  paymentIntent: string | null;
  status: Refund['status'];
}

function range({ offset = 0, limit = Infinity }: BookQuery): [number, number] {
  return [offset, offset + limit];
}

function chargesIn(account: Account, book: 'payments' | 'declines', query: BookQuery): Charge[] {
  if (query.customer === undefined) return account.charges.slice(['book', book], ...range(query));
  return account.charges
    .slice(['customer', query.customer])
    .filter(({ status }) => (status === 'failed') === (book === 'declines'))
    .slice(...range(query));
}

function termsEntry({ terms }: Charge | PaymentIntent): Omit<PaymentIntentEntry, 'id' | 'status'> {
  const { customer, amountMinor: amount, currency, metadata } = terms;
  return { customer, amount, currency, metadata };
}

function chargeEntry(charge: Charge): ChargeEntry {
  return {
    charge: charge.id,
    paymentIntent: charge.paymentIntent,
    paymentMethod: charge.method.id,
    description: charge.terms.description,
    receivedAtMs: charge.receivedAtMs,
    ...termsEntry(charge),
  };
}

export function payments(account: Account, query: BookQuery): PaymentEntry[] {
  return chargesIn(account, 'payments', query).map((charge) =>
    Object.assign(chargeEntry(charge), {
      status: charge.status as PaymentEntry['status'],
      amountRefunded: charge.refundedMinor,
      disputed: charge.disputed,
    }),
  );
}

export function declines(account: Account, query: BookQuery): DeclineEntry[] {
  return chargesIn(account, 'declines', query).map((charge) => ({
    ...chargeEntry(charge),
    code: charge.decline?.code,
    declineCode: charge.decline?.declineCode,
  }));
}

export function paymentIntents(account: Account, query: BookQuery): PaymentIntentEntry[] {
  return account.intents
    .slice(['customer', query.customer], ...range(query))
    .map((intent) => ({ id: intent.id, status: intent.status, ...termsEntry(intent) }));
}

export function refunds(account: Account, query: Omit<BookQuery, 'customer'>): RefundEntry[] {
  return account.refunds.slice(['charge', undefined], ...range(query)).map((refund) => ({
    ...termsEntry(refund.charge),
    id: refund.id,
    charge: refund.charge.id,
    paymentIntent: refund.charge.paymentIntent,
    amount: refund.amountMinor,
    status: refund.status,
    metadata: refund.metadata,
  }));
}
