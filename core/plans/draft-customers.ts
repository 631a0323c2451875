import type { Money } from '../domain/money.js';
import { readByIndex } from '../ledger/bulk.js';
import type { Contact } from '../ledger/customers.js';
import type { Queryable, Transaction } from '../platform/database.js';
import { type Draft, rowsOf } from './drafts.js';

export interface DraftCustomer extends Partial<Contact> {
  alias: string;
  customer: string;
  /** Those of the name and e-mail, which a search goes by. */
  words?: string[];
  paymentMethod?: string;
  fingerprint?: string;
  cardExpiry?: string;
  /** The customer's credit balance in Stripe. */
  credit?: Money | null;
  /** Set for an id that Stripe was asked about in vain. */
  absence?: 'deleted' | 'no_match';
}

export async function addDraftCustomers(
  database: Queryable,
  { planId }: Draft,
  customers: DraftCustomer[],
): Promise<void> {
  await database.query(
    `INSERT INTO billonce.draft_customers
       (plan_id, alias, customer, payment_method, fingerprint, card_expiry, credit, absence,
        name, email, words)
     SELECT $1, * FROM jsonb_to_recordset($2) AS customers
       (alias text, customer text, "paymentMethod" text, fingerprint text, "cardExpiry" text,
        credit jsonb, absence text, name text, email text, words text[])`,
    [planId, JSON.stringify(customers)],
  );
}

/** How many of the draft's customers have not been looked up yet, and some of them. */
export async function wantedCustomers(
  database: Queryable,
  draft: Draft,
  limit: number,
): Promise<{ count: number; aliases: string[] }> {
  const { rows } = await database.query<{ alias: string; count: number }>(
    `SELECT alias, count(*) OVER () FROM ${rowsOf(draft)} AS rows
     WHERE NOT EXISTS (
       SELECT FROM billonce.draft_customers AS found WHERE plan_id = $1 AND found.alias = rows.alias)
     GROUP BY alias LIMIT $2`,
    [draft.planId, limit],
  );
  return { count: rows[0]?.count ?? 0, aliases: rows.map(({ alias }) => alias) };
}

/** Keeps the names of the customers whom the rows mean. It writes only those that have changed. */
export async function keepContacts(transaction: Transaction, draft: Draft): Promise<void> {
  await transaction.query(`SELECT pg_advisory_xact_lock(hashtext('billonce.customers'))`);
  await readByIndex(transaction);
  await transaction.query(
    `WITH changed AS (
       SELECT customer, found.name, found.email, found.words, coalesce(known.words, '{}') AS old_words
       FROM (
         SELECT DISTINCT ON (customer) customer, name, email, words FROM billonce.draft_customers
         WHERE plan_id = $1 AND absence IS NULL AND alias IN (SELECT alias FROM ${rowsOf(draft)} AS rows)
         ORDER BY customer
       ) AS found LEFT JOIN LATERAL (
         SELECT * FROM billonce.customers WHERE id = customer OFFSET 0) AS known ON true
       WHERE (found.name, found.email) IS DISTINCT FROM (known.name, known.email)
     ), removed AS (
       DELETE FROM billonce.customer_words WHERE ctid = ANY (ARRAY(
         SELECT (SELECT ctid FROM billonce.customer_words WHERE (word, customer) = (old.word, old.customer))
         FROM (SELECT unnest(old_words) AS word, customer, words FROM changed) AS old
         WHERE word <> ALL (words)))
     ), added AS (
       INSERT INTO billonce.customer_words
       SELECT word, customer FROM (
         SELECT unnest(words) AS word, customer, old_words FROM changed) AS new
       WHERE word <> ALL (old_words) ORDER BY 1, 2
     )
     INSERT INTO billonce.customers SELECT customer, name, email, words FROM changed
     ON CONFLICT (id) DO UPDATE SET name = excluded.name, email = excluded.email, words = excluded.words`,
    [draft.planId],
  );
}
