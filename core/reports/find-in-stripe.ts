import { fold } from '../plans/alias.js';
import { formatCount } from '../platform/counts.js';
import { valueOf } from '../stripe/answer.js';
import { listCustomers } from '../stripe/customers.js';
import type { Gateway } from '../stripe/gateway.js';
import { idOf } from '../stripe/intent-outcome.js';

/** A mistyped reference looks like a name, and must not cost a call for every hundred of a million. */
const MAX_CUSTOMERS_READ = 10_000;

export interface Leads {
  /** Of customers and PaymentIntents, for the ledger to look up. */
  ids: string[];
  /** What was left unsearched, as a sentence. */
  gap?: string;
}

/** For what the ledger does not know: a name, an e-mail, and charges and refunds that others made. */
export async function findInStripe(gateway: Gateway, text: string): Promise<Leads> {
  if (/^(cus|pi)_\w+$/.test(text)) return { ids: [] };
  if (/^(ch|py|re|pyr)_\w+$/.test(text)) return { ids: await paymentIntentOf(gateway, text) };
  const ids = text.includes('@') ? await withExactEmail(gateway, text) : [];
  return ids.length > 0 ? { ids } : withNameOrEmail(gateway, fold(text));
}

async function paymentIntentOf(gateway: Gateway, id: string): Promise<string[]> {
  const answer = /^(re|pyr)_/.test(id)
    ? await gateway.read((stripe) => stripe.refunds.retrieve(id))
    : await gateway.read((stripe) => stripe.charges.retrieve(id));
  if (answer.kind === 'rejected') return [];
  const paymentIntent = idOf(
    valueOf<{ payment_intent: string | { id: string } | null }>(answer).payment_intent,
  );
  return paymentIntent === null ? [] : [paymentIntent];
}

/** Stripe's filter heeds case. */
async function withExactEmail(gateway: Gateway, typed: string): Promise<string[]> {
  const ids: string[] = [];
  for (const email of new Set([typed, typed.toLowerCase()])) {
    const pages = gateway.pages((stripe, paging) => stripe.customers.list({ email, ...paging }));
    for await (const page of pages) ids.push(...page.map(({ id }) => id));
  }
  return ids;
}

async function withNameOrEmail(gateway: Gateway, folded: string): Promise<Leads> {
  const ids: string[] = [];
  let count = 0;
  for await (const page of listCustomers(gateway, { withMethods: false })) {
    for (const { id, name, email } of page) {
      if ([name, email].some((own) => own && fold(own) === folded)) ids.push(id);
    }
    count += page.length;
    if (count > MAX_CUSTOMERS_READ) {
      const read = formatCount(MAX_CUSTOMERS_READ);
      return { ids, gap: `Only ${read} of Stripe's customers were searched by name.` };
    }
  }
  return { ids };
}
