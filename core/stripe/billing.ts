import type Stripe from 'stripe';
import type { StripeDebt } from '../domain/stripe-debt.js';
import { NotPermitted } from './answer.js';
import type { Gateway } from './gateway.js';
import { idOf } from './intent-outcome.js';

export type StripeBillingPage = StripeDebt[] | { warning: string };

/** These make no invoices. A status that Stripe adds later counts as live. */
const NOT_LIVE: Stripe.Subscription.Status[] = ['canceled', 'incomplete_expired', 'paused'];

/** The account's open invoices, then its live subscriptions. Each page costs one call. */
export async function* readStripeBilling(gateway: Gateway): AsyncGenerator<StripeBillingPage> {
  const invoices = gateway.longList((stripe, paging) =>
    stripe.invoices.list({ status: 'open', ...paging }),
  );
  const mayReadInvoices = yield* debtsIn('invoices', invoices, invoiceDebt);

  // An expansion needs the permission for what it expands.
  const expand = mayReadInvoices ? ['data.latest_invoice'] : undefined;
  const subscriptions = gateway.longList((stripe, paging) =>
    stripe.subscriptions.list({ expand, ...paging }),
  );
  yield* debtsIn('subscriptions', subscriptions, subscriptionDebt);
}

/** Returns whether the key may read the list. */
async function* debtsIn<Item>(
  resource: string,
  pages: AsyncIterable<Item[]>,
  debtOf: (item: Item) => StripeDebt | undefined,
): AsyncGenerator<StripeBillingPage, boolean> {
  try {
    for await (const page of pages) yield page.flatMap((item) => debtOf(item) ?? []);
    return true;
  } catch (error) {
    if (!(error instanceof NotPermitted)) throw error;
    yield {
      warning:
        `The Stripe key may not read ${resource}, so a row that Stripe is itself collecting ` +
        `may be charged twice. Let it read ${resource} if you use them.`,
    };
    return false;
  }
}

function invoiceDebt(invoice: Stripe.Invoice): StripeDebt | undefined {
  const { id, number, currency } = invoice;
  const customer = idOf(invoice.customer);
  if (customer === null) return undefined;
  const amountsMinor = distinctAmounts([
    invoice.amount_remaining,
    invoice.amount_due,
    invoice.total,
  ]);
  return { customer, kind: 'invoice', id, number, amountsMinor, currency };
}

function subscriptionDebt(subscription: Stripe.Subscription): StripeDebt | undefined {
  const { id, currency, items, latest_invoice: latest } = subscription;
  const customer = idOf(subscription.customer);
  if (customer === null || NOT_LIVE.includes(subscription.status)) return undefined;
  const recurringMinor = items.data.reduce((sum, item) => sum + fixedPrice(item, currency), 0);
  // Only an invoice shows tax, discounts, tiers and usage.
  const invoiced = typeof latest === 'object' && latest ? [latest.total, latest.amount_due] : [];
  const amountsMinor = distinctAmounts([Math.round(recurringMinor), ...invoiced]);
  return { customer, kind: 'subscription', id, number: null, amountsMinor, currency };
}

/** Zero for a metered or tiered item, and for one whose price is listed in another currency. */
function fixedPrice({ price, quantity = 0 }: Stripe.SubscriptionItem, currency: string): number {
  if (price.currency !== currency) return 0;
  const { divide_by: packSize = 1, round } = price.transform_quantity ?? {};
  const packs = (round === 'down' ? Math.floor : Math.ceil)(quantity / packSize);
  return packs * (price.unit_amount ?? Number(price.unit_amount_decimal?.toString() ?? 0));
}

function distinctAmounts(amountsMinor: number[]): number[] {
  return [...new Set(amountsMinor)].filter((amountMinor) => amountMinor > 0);
}
