import { type Allocation, referenceHash, unreferencedHash } from './invoice.js';
import type { Money } from './money.js';
import type { RunName } from './run.js';

export type InvoiceShare = Pick<Allocation, 'hash' | 'amountMinor'>;

/** A PaymentIntent, or a charge that has none, as Stripe lists it, whoever made it. */
export interface ListedPayment extends Money {
  /** The PaymentIntent's id, or the charge's if it has none. */
  id: string;
  /** Null if billonce did not make it. */
  billKey: string | null;
  run: RunName | null;
  /** Null if billonce did not make it, or release 0.1.0 did. If `skipped`, only those skipped. */
  invoices: InvoiceShare[] | null;
  references: string[] | null;
  /** The bill had more references than Stripe had room for. */
  referencesCut: boolean;
  /** It was cancelled because its bill, or an invoice on it, was skipped. */
  skipped: boolean;
  /** Its description and metadata, cut to a bounded length. */
  text: string;
  customer: string | null;
  /** A PaymentIntent's status. A payment that is authorised and not yet captured is `processing`. */
  status: string;
  charge: string | null;
  refundedMinor: number;
  /** Has been disputed, whatever came of it. */
  disputed: boolean;
  /** When money began to move. For an unpaid PaymentIntent, when that was made. */
  createdAtMs: number;
  intentCreatedAtMs: number | null;
}

export interface Debt extends Money {
  invoices: Pick<Allocation, 'hash' | 'reference' | 'amountMinor'>[];
  /** The customer's other invoices. A payment that names only those is for those. */
  otherReferences?: string[];
}

export interface SuspectedPayment {
  payment: ListedPayment;
  /** `invoice`: billonce collected it. `reference`: the payment's text names it. */
  match: 'invoice' | 'reference' | 'amount';
  /** The debt's invoices that the payment may have paid. */
  hashes: string[];
}

/** Payments of one sum by one customer that are this close may be the same debt paid twice. */
export const DUPLICATE_WINDOW_DAYS = 20;

export function movesMoney({ status }: Pick<ListedPayment, 'status'>): boolean {
  return status === 'succeeded' || status === 'processing';
}

/** Moves money, and has not been wholly refunded. */
export function holdsMoney(payment: ListedPayment): boolean {
  return movesMoney(payment) && payment.refundedMinor < payment.amountMinor;
}

/** Unpaid, and could still be confirmed. */
export function isLive({ status }: Pick<ListedPayment, 'status'>): boolean {
  return status.startsWith('requires_');
}

/** The invoices that a payment of billonce's is for. None for anyone else's. */
export function hashesOf({ invoices, references, run, currency }: ListedPayment): string[] {
  if (invoices) return invoices.map(({ hash }) => hash);
  if (references) return references.map(referenceHash);
  return run ? [unreferencedHash(run, currency)] : [];
}

/**
 * Those of a customer's payments that may have paid the debt: one that names an invoice, at any age,
 * or that was made since `sinceMs` and equals an invoice or the whole. billonce's own payments say
 * what they are for, so their amounts are no evidence.
 */
export function suspectedPayments(
  debt: Debt,
  payments: ListedPayment[],
  sinceMs: number,
): SuspectedPayment[] {
  return payments
    .filter(holdsMoney)
    .map((payment): SuspectedPayment => {
      if (payment.billKey === null) return judgeOutsidePayment(debt, payment, sinceMs);
      return { payment, match: 'invoice', hashes: sharedInvoices(debt, payment) };
    })
    .filter(({ hashes }) => hashes.length > 0);
}

/** The debt's invoices that a payment of billonce's is also for. Credit notes are left out. */
export function sharedInvoices(debt: Debt, payment: ListedPayment): string[] {
  const hashes = new Set(hashesOf(payment));
  // Release 0.1.0 joined its references with commas, so one that holds a comma was read as two.
  const listed = `, ${payment.invoices ? '' : fold(payment.references?.join(', ') ?? '')}, `;
  return owedInvoices(debt)
    .filter(
      ({ hash, reference }) =>
        hashes.has(hash) || (reference?.includes(',') && listed.includes(`, ${fold(reference)}, `)),
    )
    .map(({ hash }) => hash);
}

function judgeOutsidePayment(
  debt: Debt,
  payment: ListedPayment,
  sinceMs: number,
): SuspectedPayment {
  const sumsMinor = [payment.amountMinor, payment.amountMinor - payment.refundedMinor];
  const equals = ({ amountMinor }: { amountMinor: number }): boolean =>
    payment.currency === debt.currency && sumsMinor.includes(amountMinor);
  const text = fold(payment.text);
  const owed = owedInvoices(debt);
  const named = owed.filter((invoice) => names(text, invoice.reference, equals(invoice)));

  const isForOthers =
    named.length === 0 && debt.otherReferences?.some((reference) => names(text, reference, false));
  const amountCounts = payment.createdAtMs >= sinceMs && !isForOthers;
  const byAmount = amountCounts ? owed.filter(equals) : [];
  const invoices = amountCounts && equals(debt) ? owed : named.length > 0 ? named : byAmount;
  const match = named.length > 0 ? 'reference' : 'amount';
  return { payment, match, hashes: invoices.map(({ hash }) => hash) };
}

/** What comes before a number that is an invoice's, as in "Invoice #7" or "invoice_id: 7". */
const INVOICE_LABEL = /(?<!\p{L})(?:inv|invoice|ref|reference)s?[ _-]?(?:id|no|number)?[ .:#-]*$/u;
const LABEL_LENGTH = 30;
const TOKEN_BEFORE = /[\p{L}\p{N}]$/u;
const TOKEN_GOES_ON = /^(?:[\p{L}\p{N}]|[-.]\p{N})/u;

/**
 * Whether the text has the reference as a whole token. One such as "7", "2027" or "March" turns up
 * by chance, so it needs a label before it or, if it has four characters, an equal amount.
 */
function names(text: string, reference: string | undefined, isSameAmount: boolean): boolean {
  const token = fold(reference ?? '');
  if (token === '') return false;
  const { length } = token.replace(/[^\p{L}\p{N}]/gu, '');
  const isCode = /\p{N}/u.test(token) && (/\p{L}/u.test(token) || length >= 7);
  const isTelling = length >= 4 && (isCode || isSameAmount);

  for (let at = text.indexOf(token); at >= 0; at = text.indexOf(token, at + 1)) {
    const before = text.slice(Math.max(0, at - LABEL_LENGTH), at);
    const isWhole =
      !TOKEN_BEFORE.test(before) && !TOKEN_GOES_ON.test(text.slice(at + token.length));
    if (isWhole && (isTelling || INVOICE_LABEL.test(before))) return true;
  }
  return false;
}

function owedInvoices({ invoices }: Debt): Debt['invoices'] {
  return invoices.filter(({ amountMinor }) => amountMinor > 0);
}

function fold(text: string): string {
  return text.normalize('NFC').trim().toLowerCase();
}
