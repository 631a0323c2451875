import { referenceHash } from '../domain/invoice.js';
import { fold } from '../plans/alias.js';
import type { Queryable } from '../platform/database.js';

/** What a search has found: all the bills of some customers, and some bills by their keys. */
export interface Found {
  customers: string[];
  keys: string[];
}

/** Most of these have no index, so each is run only for a text that looks like its kind of id. */
const KEYS_BY_STRIPE_ID: [prefix: RegExp, query: string][] = [
  [/^pi_/, 'SELECT key FROM billonce.bills WHERE payment_intent = $1'],
  [/^pi_/, 'SELECT key FROM billonce.bills WHERE $1 = ANY (canceled_intents)'],
  [/^(ch|py)_/, 'SELECT key FROM billonce.bills WHERE charge = $1'],
  [/^(ch|py)_/, 'SELECT bill_key AS key FROM billonce.attempts WHERE charge = $1'],
  [/^(re|pyr)_/, 'SELECT bill_key AS key FROM billonce.refunds WHERE stripe_refund = $1'],
];

/** Takes the text as each thing that it could be, since a reference may look like anything. */
export async function findInLedger(database: Queryable, text: string): Promise<Found> {
  const names = [text, fold(text)];
  const { rows } = await database.query<Found>(
    `SELECT
       ARRAY(
         SELECT customer FROM billonce.plan_bills WHERE alias = ANY ($1)
         UNION SELECT customer FROM billonce.bills WHERE NOT set_aside AND customer = ANY ($1)
         UNION SELECT customer FROM billonce.bills WHERE set_aside AND customer = ANY ($1)
       ) AS customers,
       ARRAY(
         SELECT key FROM billonce.bills WHERE key = $2
         UNION SELECT unnest(bill_keys) FROM billonce.invoices WHERE hash = $3
         -- Release 0.1.0's references that are not ASCII are filed under the empty hash.
         UNION SELECT key FROM billonce.bills WHERE details -> 'references' ? $2
           AND key = ANY (ARRAY(SELECT unnest(bill_keys) FROM billonce.invoices WHERE hash = ''))
       ) AS keys`,
    [names, text, referenceHash(text)],
  );
  const [{ customers, keys }] = rows as [Found];
  return { customers, keys: [...keys, ...(await keysByStripeId(database, text))] };
}

async function keysByStripeId(database: Queryable, id: string): Promise<string[]> {
  for (const [prefix, query] of KEYS_BY_STRIPE_ID) {
    if (!prefix.test(id)) continue;
    const { rows } = await database.query<{ key: string }>(query, [id]);
    if (rows.length > 0) return rows.map(({ key }) => key);
  }
  return [];
}
