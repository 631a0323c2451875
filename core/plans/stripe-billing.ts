import { type Money, formatMoney } from '../domain/money.js';
import { inBulk } from '../ledger/bulk.js';
import { formatCount, plural } from '../platform/counts.js';
import { readStripeBilling } from '../stripe/billing.js';
import { rowsOf } from './drafts.js';
import type { Search } from './find-customers.js';

const CUSTOMERS_NAMED = 10;

/** Puts in the draft what Stripe Billing collects by itself, and gives notes for the plan. */
export async function findStripeDebts(search: Search): Promise<string[]> {
  const { database, gateway, draft, onRead } = search;
  const notes: string[] = [];
  for await (const page of readStripeBilling(gateway)) {
    if ('warning' in page) notes.push(page.warning);
    else if (page.length > 0) {
      await database.query(
        `INSERT INTO billonce.draft_debts
         SELECT $1, debt ->> 'customer', debt FROM jsonb_array_elements($2) AS debt`,
        [draft.planId, JSON.stringify(page)],
      );
      onRead('invoices and subscriptions', page.length);
    }
  }
  return notes;
}

/** Only Stripe's own invoices draw on such a balance. */
export async function describeCreditBalances({ database, draft }: Search): Promise<string[]> {
  const { rows } = await inBulk(database, (bulk) =>
    bulk.query<{ customer: string; credit: Money; count: number }>(
      `SELECT customer, credit, count(*) OVER () FROM billonce.draft_customers
       WHERE plan_id = $1 AND credit IS NOT NULL
         AND alias IN (SELECT alias FROM ${rowsOf(draft)} AS rows WHERE amount_minor > 0)
       ORDER BY customer LIMIT $2`,
      [draft.planId, CUSTOMERS_NAMED],
    ),
  );
  const count = rows[0]?.count;
  if (count === undefined) return [];
  const names = rows.map(({ customer, credit }) => `${customer} (${formatMoney(credit)})`);
  if (count > rows.length) names.push(`and ${formatCount(count - rows.length)} more`);
  return [
    `A Stripe credit balance is not used, for ${plural(count, 'customer')}: ${names.join(', ')}. ` +
      'To use one, list it as a credit note, and clear it in Stripe.',
  ];
}
