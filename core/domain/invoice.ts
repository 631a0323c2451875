import { hash as digest } from 'node:crypto';
import type { RunName } from './run.js';

/** Stripe's metadata has room for this many on one PaymentIntent. A larger bill is split. */
export const MAX_INVOICES_PER_BILL = 100;

/** Tells apart the invoices of one customer, across all series and periods. */
export interface InvoiceId {
  /** A short hash of the reference. With no reference, of the series, period and currency. */
  hash: string;
  /** Counts from 1 where an operator has said that a known reference is a new debt. */
  recurrence?: number;
}

/** What a source says of an invoice besides its amount. Dates are `YYYY-MM-DD`. */
export interface InvoiceFacts {
  reference?: string;
  description?: string;
  taxMinor?: number;
  issuedOn?: string;
  dueOn?: string;
  /** The id that the source's own system has for it. */
  sourceId?: string;
}

/** One invoice's share of a bill. A bill's allocations add up to its amount. */
export interface Allocation extends InvoiceId, InvoiceFacts {
  /** Negative for a credit note. */
  amountMinor: number;
  /** The invoice's whole amount, if the bill takes only a part: an adjustment, or some of a credit. */
  totalMinor?: number;
}

/** Case and surrounding spaces do not count. */
export function referenceHash(reference: string): string {
  return shortHash(reference.normalize('NFC').trim().toLowerCase());
}

export function unreferencedHash({ series, period }: RunName, currency: string): string {
  // No reference holds a line break, so the two kinds of hash never meet.
  return shortHash([series, period, currency].join('\n'));
}

export function isSameInvoice(one: InvoiceId, other: InvoiceId): boolean {
  return one.hash === other.hash && (one.recurrence ?? 0) === (other.recurrence ?? 0);
}

function shortHash(text: string): string {
  return digest('sha256', text, 'base64url').slice(0, 12);
}
