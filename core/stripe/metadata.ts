import type Stripe from 'stripe';
import { BILL_KEY_METADATA, SKIP_METADATA } from '../../vault/protocol.js';
import type { Bill } from '../domain/bill.js';
import type { InvoiceShare, ListedPayment } from '../domain/listed-payment.js';

/** What billonce writes on a PaymentIntent, from which any ledger can tell what it is for. */

const MAX_VALUE_LENGTH = 500;
const INVOICES = 'billonce_invoices_';
const CUT_SHORT = / and \d+ more$/;

/** The skip of a whole bill. That of some invoices lists their places on the bill. */
export const WHOLE_BILL = 'all';

type Marks = Pick<ListedPayment, 'billKey' | 'run' | 'invoices' | 'references' | 'referencesCut'>;

export const NO_MARKS: Marks = {
  billKey: null,
  run: null,
  invoices: null,
  references: null,
  referencesCut: false,
};

export function metadataFor({ key, series, period, terms }: Bill): Stripe.MetadataParam {
  const { metadata, references, invoices } = terms.details;
  return {
    ...metadata,
    [BILL_KEY_METADATA]: key,
    billonce_series: series,
    billonce_period: period,
    ...(references && { billonce_references: listWithinLimit(references) }),
    ...(invoices && writeInvoices(invoices)),
  };
}

export function skipMarkFor({ terms }: Bill, hashes: string[]): string {
  const { invoices = [] } = terms.details;
  return invoices.flatMap(({ hash }, place) => (hashes.includes(hash) ? [place] : [])).join(',');
}

/** The mark is written just before the cancel, so it counts only once that has happened. */
export function skipMarkOf({ status, metadata }: Stripe.PaymentIntent): string | undefined {
  return status === 'canceled' ? metadata[SKIP_METADATA] : undefined;
}

export function marksOf(intent: Stripe.PaymentIntent): Marks {
  const { metadata } = intent;
  const billKey = metadata[BILL_KEY_METADATA];
  if (billKey === undefined) return NO_MARKS;
  const { billonce_series: series, billonce_period: period, billonce_references: names } = metadata;
  const mark = skipMarkOf(intent) ?? WHOLE_BILL;
  const isMeant = (_: unknown, place: number): boolean =>
    mark === WHOLE_BILL || mark.split(',').includes(String(place));
  return {
    billKey,
    run: series && period ? { series, period } : null,
    invoices: readInvoices(metadata)?.filter(isMeant) ?? null,
    references: names?.replace(CUT_SHORT, '').split(', ').filter(Boolean) ?? null,
    referencesCut: CUT_SHORT.test(names ?? ''),
  };
}

/** One list of `HASH:AMOUNT`, which runs on from key to key. A hundred invoices fit in five. */
function writeInvoices(invoices: InvoiceShare[]): Stripe.MetadataParam {
  const list = invoices.map(({ hash, amountMinor }) => `${hash}:${amountMinor}`).join(',');
  const parts = list.match(new RegExp(`.{1,${MAX_VALUE_LENGTH}}`, 'g')) ?? [];
  return Object.fromEntries(parts.map((part, place) => [`${INVOICES}${place + 1}`, part]));
}

/** Nothing, if there is no list or somebody has edited it into another form. */
function readInvoices(metadata: Stripe.Metadata): InvoiceShare[] | undefined {
  let list = '';
  for (let part = 1; `${INVOICES}${part}` in metadata; part++) {
    list += metadata[`${INVOICES}${part}`] ?? '';
  }
  const entries = list.split(',');
  if (!entries.every((entry) => /^[\w-]+:-?\d{1,15}$/.test(entry))) return undefined;
  return entries.map((entry) => {
    const [hash = '', amount] = entry.split(':');
    return { hash, amountMinor: Number(amount) };
  });
}

/** Names as many invoices as Stripe has room for, and counts the rest. The ledger has them all. */
function listWithinLimit(references: string[]): string {
  const whole = references.join(', ');
  if (whole.length <= MAX_VALUE_LENGTH) return whole;
  let length = ` and ${references.length} more`.length;
  const fitting = references.filter((name) => (length += name.length + 2) <= MAX_VALUE_LENGTH);
  return `${fitting.join(', ')} and ${references.length - fitting.length} more`;
}
