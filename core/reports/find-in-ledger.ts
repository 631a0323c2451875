import { referenceHash } from '../domain/invoice.js';
import { fold } from '../plans/alias.js';
import type { Queryable } from '../platform/database.js';
import { isPlainAscii } from '../sources/table.js';

/** What a search has found: all the bills of some customers, and some bills by their keys. */
export interface Found {
  customers: string[];
  keys: string[];
}

const STRIPE_ID = /^(cus|pi|ch|py|re|pyr)_\w+$/;

/** These have no index, so each is run only for a text that looks like its kind of id. */
const KEYS_BY_STRIPE_ID: [prefix: RegExp, query: string][] = [
  [/^pi_/, 'SELECT key FROM billonce.bills WHERE $1 = ANY (canceled_intents)'],
  [/^(ch|py)_/, 'SELECT bill_key AS key FROM billonce.attempts WHERE charge = $1'],
];

/** Takes the text as each thing that it could be, since a reference may look like anything. */
export async function findByIndex(database: Queryable, text: string): Promise<Found> {
  const names = [text, fold(text)];
  const { rows } = await database.query<Found>(
    `SELECT
       ARRAY(
         SELECT customer FROM billonce.aliases WHERE alias = ANY ($1)
         UNION SELECT customer FROM billonce.bills WHERE NOT set_aside AND customer = ANY ($1)
         UNION SELECT customer FROM billonce.bills WHERE set_aside AND customer = ANY ($1)
       ) AS customers,
       ARRAY(
         SELECT key FROM billonce.bills WHERE key = $2
         UNION SELECT key FROM billonce.bills WHERE payment_intent = $2
         UNION SELECT key FROM billonce.bills WHERE charge = $2
         UNION SELECT bill_key FROM billonce.refunds WHERE stripe_refund = $2
         UNION SELECT unnest(bill_keys) FROM billonce.invoices WHERE hash = $3
       ) AS keys`,
    [names, text, referenceHash(text)],
  );
  return (rows as [Found])[0];
}

/** Also searches what has no index. */
export async function findInLedger(database: Queryable, text: string): Promise<Found> {
  const { customers, keys } = await findByIndex(database, text);
  if (keys.length === 0) keys.push(...(await keysByStripeId(database, text)));
  const isAnswered =
    STRIPE_ID.test(text) || (isPlainAscii(text) && customers.length + keys.length > 0);
  return { customers, keys: isAnswered ? keys : [...keys, ...(await groupsWith(database, text))] };
}

/**
 * The table of invoices lacks some references of release 0.1.0's bills: those that are not ASCII,
 * and those that were recovered from Stripe.
 */
async function groupsWith(database: Queryable, reference: string): Promise<string[]> {
  const { rows } = await database.query<{ key: string }>(
    `SELECT key FROM billonce.bills WHERE NOT details ? 'invoices' AND details -> 'references' ? $1`,
    [reference],
  );
  return rows.map(({ key }) => key);
}

async function keysByStripeId(database: Queryable, id: string): Promise<string[]> {
  for (const [prefix, query] of KEYS_BY_STRIPE_ID) {
    if (!prefix.test(id)) continue;
    const { rows } = await database.query<{ key: string }>(query, [id]);
    if (rows.length > 0) return rows.map(({ key }) => key);
  }
  return [];
}
