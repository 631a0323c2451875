import type { Queryable } from '../platform/database.js';

/** Null where Stripe has none, or the customer has been in no plan since names were first kept. */
export interface Contact {
  name: string | null;
  email: string | null;
}

export interface NamedCustomer extends Contact {
  customer: string;
}

export interface NameMatches {
  /** In the order of their names. */
  customers: NamedCustomer[];
  /** The words are so common that others may match too. */
  isPartial: boolean;
}

/** A longer run of letters counts as several words, so that each fits the index. */
const WORD = /[\p{L}\p{N}]{1,40}/gu;
const LAST_CHARACTER = '\u{10FFFF}';
const MOST_WORDS = 20;
/** A search reads at most this many customers, so that it costs the same on any ledger. */
const MOST_CANDIDATES = 10_000;

/** Without case or accents. PostgreSQL's own folding would depend on the server's locale. */
export function wordsOf(text: string): string[] {
  const folded = text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  const words = folded.match(WORD) ?? [];
  return [...new Set(words)].slice(0, MOST_WORDS);
}

/** Those whose name or e-mail has, for each word of the text, a word that starts with it. */
export async function findCustomersByName(
  database: Queryable,
  text: string,
  limit: number,
): Promise<NameMatches> {
  const { rows } = await database.query<NameMatches>(
    `WITH rarest AS (
       SELECT ARRAY(
         SELECT customer FROM billonce.customer_words
         WHERE word >= prefix AND word < prefix || $4 ORDER BY word, customer LIMIT $3
       ) AS candidates
       FROM unnest($1::text[]) AS prefix OFFSET 0
     ), chosen AS MATERIALIZED (
       SELECT candidates FROM rarest ORDER BY cardinality(candidates) LIMIT 1
     ), found AS (
       SELECT id AS customer, name, email FROM billonce.customers
       WHERE id = ANY ((SELECT candidates FROM chosen)::text[]) AND NOT EXISTS (
         SELECT FROM unnest($1::text[]) AS prefix
         WHERE strpos(' ' || array_to_string(words, ' '), ' ' || prefix) = 0)
       LIMIT $2 + 1
     )
     SELECT (SELECT coalesce(json_agg(shown), '[]') FROM (
         SELECT * FROM found ORDER BY name, email, customer LIMIT $2) AS shown) AS customers,
       (SELECT count(*) > $2 FROM found)
         OR EXISTS (SELECT FROM chosen WHERE cardinality(candidates) = $3) AS "isPartial"`,
    [wordsOf(text), limit, MOST_CANDIDATES, LAST_CHARACTER],
  );
  return (rows as [NameMatches])[0];
}

/** Adds its customer's name and e-mail to each of a few items. */
export async function withContacts<Item extends { customer: string }>(
  database: Queryable,
  items: Item[],
): Promise<(Item & Contact)[]> {
  const { rows } = await database.query<NamedCustomer>(
    'SELECT id AS customer, name, email FROM billonce.customers WHERE id = ANY ($1)',
    [items.map(({ customer }) => customer)],
  );
  const contacts = new Map(rows.map((row) => [row.customer, row]));
  return items.map((item) => ({
    ...item,
    name: null,
    email: null,
    ...contacts.get(item.customer),
  }));
}
