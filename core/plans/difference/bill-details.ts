import { isDeepStrictEqual } from 'node:util';
import type { Details } from '../../domain/bill.js';
import type { Allocation } from '../../domain/invoice.js';
import type { ListedRow } from './customer.js';

const MAX_DESCRIPTION_LENGTH = 1000;
const MAX_METADATA_LENGTH = 500;

/**
 * What one charge says of several invoices. The order of the rows makes no difference. `kept` are
 * the details of the bill that has invoices which the source does not list.
 */
export function detailsOf(invoices: Allocation[], rows: ListedRow[], kept: Details = {}): Details {
  const references = distinct(invoices.map(({ reference }) => reference));
  const first = (
    field: 'statementSuffix' | 'receiptEmail' | 'paymentMethod' | 'mandate',
  ): string | undefined => distinct(rows.map((row) => row[field]))[0] ?? kept[field];
  const metadata = { ...mergeMetadata(rows), ...kept.metadata };
  return {
    references: references.length > 0 ? references : undefined,
    invoices: invoices.toSorted((a, b) => compare(a.reference ?? a.hash, b.reference ?? b.hash)),
    description: describe(references, distinct(invoices.map(({ description }) => description))),
    statementSuffix: first('statementSuffix'),
    receiptEmail: first('receiptEmail'),
    paymentMethod: first('paymentMethod'),
    mandate: first('mandate'),
    metadata: Object.keys(metadata).length > 0 ? metadata : undefined,
  };
}

/** Whether Stripe would be sent the same. A changed tax or date is not worth a new PaymentIntent. */
export function isSameCharge(one: Details, other: Details): boolean {
  const sent = (details: Details): unknown[] => [
    details.description,
    details.statementSuffix,
    details.receiptEmail,
    details.paymentMethod,
    details.mandate,
    details.metadata,
  ];
  return isDeepStrictEqual(sent(one), sent(other));
}

function describe(references: string[], descriptions: string[]): string | undefined {
  const [only] = descriptions;
  const whole =
    references.length < 2
      ? descriptions.join('; ')
      : descriptions.length === 1 && only
        ? `${cut(only, 200)}, invoices ${references.join(', ')}`
        : `Invoices ${references.join(', ')}`;
  if (cut(whole, MAX_DESCRIPTION_LENGTH) === whole) return whole || undefined;
  return `${cut(whole, MAX_DESCRIPTION_LENGTH - 10).replace(/[,;] [^,;]*$/, '')} and more`;
}

/** Values that differ are listed, as far as Stripe has room. */
function mergeMetadata(rows: ListedRow[]): Record<string, string> {
  const entries = rows.flatMap(({ metadata = {} }) => Object.entries(metadata));
  return Object.fromEntries(
    distinct(entries.map(([key]) => key)).map((name) => {
      const values = distinct(entries.map(([key, value]) => (key === name ? value : undefined)));
      return [name, cut(values.join(', '), MAX_METADATA_LENGTH)];
    }),
  );
}

/** By characters, so that no pair of surrogates is split. */
function cut(text: string, length: number): string {
  return text.length <= length ? text : Array.from(text).slice(0, length).join('');
}

function distinct(values: (string | undefined)[]): string[] {
  return [...new Set(values.filter((value) => value !== undefined))].sort(compare);
}

function compare(one: string, other: string): number {
  return Number(one > other) - Number(one < other);
}
