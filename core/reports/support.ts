import { z } from 'zod';
import {
  type CallOptions,
  DEFAULT_PAGE_SIZE,
  PAGE_OPTIONS,
  type Page,
  type PageOptions,
  checkOptions,
  pageFrom,
} from '../call.js';
import { withConnections } from '../connections.js';
import { type NamedCustomer, findCustomersByName, withContacts } from '../ledger/customers.js';
import type { Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { readBillsByKey } from './customer-bills.js';
import { findByIndex } from './find-in-ledger.js';
import { type BillStory, findAnywhere, withTimelines } from './show.js';
import { inSnapshot } from './snapshot.js';

export interface CustomerMatch extends NamedCustomer {
  /** The bills that the text names, if it is an invoice or a payment. */
  keys: string[];
}

export interface CustomerMatches {
  matches: CustomerMatch[];
  /** There may be others. */
  isPartial: boolean;
  /** What a thorough search left out, as a sentence. */
  gap?: string;
}

export type CustomerHistory = NamedCustomer & Page<BillStory>;

const MOST_MATCHES = 50;

/** `thorough` also reads what has no index, and asks Stripe, as `show` does. That can take seconds. */
export function searchCustomers(
  text: string,
  options: CallOptions & { thorough?: boolean },
): Promise<CustomerMatches> {
  checkOptions(options, { thorough: z.boolean() });
  return withConnections(['database'], options, async (connections) => {
    const { database } = connections;
    const { customers, keys, gap } = options.thorough
      ? await findAnywhere(connections, text)
      : { ...(await findByIndex(database, text)), gap: undefined };
    const { rows } = await database.query<{ customer: string; keys: string[] }>(
      `SELECT customer, array_remove(array_agg(key), NULL) AS keys FROM (
         SELECT customer, key FROM billonce.bills WHERE key = ANY ($1)
         UNION ALL SELECT unnest($2::text[]), NULL
         UNION ALL SELECT id, NULL FROM billonce.customers WHERE id = $3
       ) AS found GROUP BY customer ORDER BY customer LIMIT $4`,
      [keys, customers, text, MOST_MATCHES + 1],
    );
    const named = await findCustomersByName(database, text, MOST_MATCHES);
    const others = named.customers
      .filter(({ customer }) => !rows.some((row) => row.customer === customer))
      .map((customer) => ({ ...customer, keys: [] }));
    const matches = [...(await withContacts(database, rows)), ...others];
    const isPartial = named.isPartial || matches.length > MOST_MATCHES;
    return { matches: matches.slice(0, MOST_MATCHES), isPartial, gap };
  });
}

/** A customer's bills with their timelines, newest first. `keys` narrows them. */
export function readCustomer(
  customer: string,
  options: PageOptions & CallOptions & { keys?: string[] },
): Promise<CustomerHistory> {
  checkOptions(options, { ...PAGE_OPTIONS, keys: z.array(z.string()) });
  return withConnections(['database'], options, ({ database }) =>
    inSnapshot(database, async (snapshot) => {
      const [named] = (await withContacts(snapshot, [{ customer }])) as [NamedCustomer];
      const { items: keys, next } = await pageOfKeys(snapshot, customer, options);
      if (keys.length === 0 && named.name === null && named.email === null) {
        throw new Refusal('billonce has no bill for this customer.', [], 'not_found');
      }
      const bills = await readBillsByKey(snapshot, keys);
      return { ...named, items: await withTimelines(snapshot, bills), next };
    }),
  );
}

async function pageOfKeys(
  database: Queryable,
  customer: string,
  { limit = DEFAULT_PAGE_SIZE, after, keys }: PageOptions & { keys?: string[] },
): Promise<Page<string>> {
  const { rows } = await database.query<{ key: string }>(
    `SELECT key FROM billonce.bills
     WHERE ((set_aside AND customer = $1) OR (NOT set_aside AND customer = $1))
       AND billonce.is_chosen(bills, $2)
       AND ($3::text IS NULL OR seq < (SELECT seq FROM billonce.bills WHERE key = $3))
     ORDER BY seq DESC LIMIT $4`,
    [customer, keys, after, limit + 1],
  );
  return pageFrom(
    rows.map(({ key }) => key),
    limit,
    String,
  );
}
