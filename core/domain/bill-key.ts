import { hash as digest } from 'node:crypto';
import type { InvoiceId } from './invoice.js';
import type { RunName } from './run.js';

/**
 * The identity of a customer's first bill of a period, computed once at planning.
 * The amount is left out on purpose: with it, a corrected file would charge again.
 */
export function billKey({ series, period }: RunName, customer: string): string {
  return keyOf([series, customer, period]);
}

/** The identity of any later bill. `isTaken` keys, as by an earlier adjustment, are passed over. */
export function furtherBillKey(
  { series, period }: RunName,
  customer: string,
  currency: string,
  invoices: InvoiceId[],
  isTaken: (key: string) => boolean,
): string {
  const hashes = invoices.map(({ hash }) => hash).sort();
  for (let adjustment = 0; ; adjustment++) {
    const key = keyOf([series, customer, period, currency, hashes, adjustment]);
    if (!isTaken(key)) return key;
  }
}

/** JSON keeps the parts apart whatever they hold. */
export function keyOf(parts: unknown[]): string {
  return digest('sha256', JSON.stringify(parts), 'hex').slice(0, 32);
}
