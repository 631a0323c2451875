import { referenceHash, unreferencedHash } from '../domain/invoice.js';
import type { RunName } from '../domain/run.js';
import type { Run } from '../ledger/runs.js';
import type { Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { runArguments } from '../runs/run-name.js';
import { requireRun } from '../runs/run-status.js';
import {
  type Choice,
  type DetailedBill,
  type Target,
  billsOfCustomers,
  everyInvoiceOf,
} from './chosen-bills.js';

/**
 * What an operator types for a customer or an invoice. `customer:NAME`, `invoice:REFERENCE` and
 * `CUSTOMER:REFERENCE` say which. A row with no reference goes by its currency: `CUSTOMER:USD`.
 */

export const MAX_PROBLEMS_SHOWN = 20;

/** One way to read a name. A reference with no customer may be anybody's. */
type Reading = Partial<Target>;

/** Refuses the whole choice if one name means nothing, or two things: a typo must not pass unseen. */
export async function chooseBills(
  database: Queryable,
  name: RunName,
  typed: string[],
  { rejectedRows = true } = {},
): Promise<Choice> {
  const run = await requireRun(database, name);
  const names = [...new Set(typed.map((text) => text.trim()))];
  const readings = names.flatMap((text) => readingsOf(text, run));
  const customers = [
    ...readings.flatMap(({ customer }) => customer ?? []),
    ...(await customersWithInvoices(database, run, readings)),
  ];
  const bills = await billsOfCustomers(database, customers, run);
  const meaningsOf = indexOf(bills.filter(({ setAside }) => rejectedRows || !setAside));
  const found = names.map((text) => ({
    text,
    meanings: readingsOf(text, run).flatMap(meaningsOf),
  }));

  const missing = found.filter(({ meanings }) => meanings.length === 0);
  if (missing.length > 0) {
    throw new Refusal(
      'Some names have no bill, so nothing was done. Name each customer or invoice as ' +
        `"billonce report ${runArguments(run)}" lists it:`,
      missing.slice(0, MAX_PROBLEMS_SHOWN).map(({ text }) => `"${text}" has no bill in this run`),
      'not_found',
    );
  }
  const unclear = found.filter(({ meanings }) => meanings.length > 1);
  if (unclear.length > 0) {
    throw new Refusal(
      'Nothing was done. Say which is meant:',
      unclear.slice(0, MAX_PROBLEMS_SHOWN).map(({ text, meanings }) => {
        const ways = meanings.slice(0, MAX_PROBLEMS_SHOWN).map((meaning) => `"${meaning.text}"`);
        return `"${text}" may be ${ways.join(' or ')}`;
      }),
    );
  }
  return { run, targets: found.flatMap(({ meanings }) => meanings.map(({ target }) => target)) };
}

/** The names that tell a bill's invoices from its customer's others. */
export function invoiceNamesOf({ references, customer, currency }: DetailedBill): string {
  return references.join(', ') || `${customer}:${currency.toUpperCase()}`;
}

function readingsOf(text: string, run: Run): Reading[] {
  const colon = text.indexOf(':');
  const plain = [{ customer: text }, { hash: referenceHash(text) }];
  if (colon < 0) return plain;
  const [head, rest] = [text.slice(0, colon), text.slice(colon + 1).trim()];
  if (head === 'customer') return [{ customer: rest }];
  if (head === 'invoice') return [{ hash: referenceHash(rest) }];
  const hashes = [referenceHash(rest), unreferencedHash(run, rest.toLowerCase())];
  return [...plain, ...hashes.map((hash) => ({ customer: head, hash }))];
}

interface Meaning {
  target: Target;
  /** A name that has this meaning alone. */
  text: string;
}

function indexOf(bills: DetailedBill[]): (reading: Reading) => Meaning[] {
  const customers = new Set(bills.map(({ customer }) => customer));
  const byHash = new Map<string, Map<string, Meaning>>();
  for (const bill of bills) {
    const { customer } = bill;
    for (const { hash, reference = bill.currency.toUpperCase() } of everyInvoiceOf(bill)) {
      const owners = byHash.get(hash) ?? new Map<string, Meaning>();
      owners.set(customer, { target: { customer, hash }, text: `${customer}:${reference}` });
      byHash.set(hash, owners);
    }
  }
  return ({ customer, hash }) => {
    if (hash === undefined) {
      const isKnown = customer !== undefined && customers.has(customer);
      return isKnown ? [{ target: { customer }, text: `customer:${customer}` }] : [];
    }
    const owners = byHash.get(hash);
    if (customer === undefined) return [...(owners?.values() ?? [])];
    return [owners?.get(customer) ?? []].flat();
  };
}

async function customersWithInvoices(
  database: Queryable,
  run: Run,
  readings: Reading[],
): Promise<string[]> {
  const hashes = readings.flatMap(({ customer, hash }) => (customer ? [] : (hash ?? [])));
  if (hashes.length === 0) return [];
  const { rows } = await database.query<{ customer: string }>(
    // 0.1.0's references in other than ASCII are filed under the empty hash.
    `SELECT DISTINCT customer FROM billonce.invoices
     WHERE hash = ANY ($1::text[] || ''::text)
       AND EXISTS (SELECT FROM billonce.bills WHERE key = ANY (bill_keys) AND run_id = $2)`,
    [hashes, run.id],
  );
  return rows.map(({ customer }) => customer);
}
