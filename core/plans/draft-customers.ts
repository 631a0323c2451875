import type { Money } from '../domain/money.js';
import type { Queryable } from '../platform/database.js';
import { type Draft, rowsOf } from './drafts.js';

export interface DraftCustomer {
  alias: string;
  customer: string;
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
       (plan_id, alias, customer, payment_method, fingerprint, card_expiry, credit, absence)
     SELECT $1, * FROM jsonb_to_recordset($2) AS customers
       (alias text, customer text, "paymentMethod" text, fingerprint text, "cardExpiry" text,
        credit jsonb, absence text)`,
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
