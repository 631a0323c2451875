// Stripe Billing as far as it can be listed. Nothing here renews or collects by itself.
import type Stripe from 'stripe';
import type { Account } from './account.js';
import { activeCustomer } from './customers.js';
import type { Invoice, Subscription, SubscriptionItem } from './records.js';

export interface InvoiceSeed {
  id?: string;
  customer: string;
  totalMinor: number;
  /** `usd` unless given. */
  currency?: string;
  /** `open` unless given. */
  status?: Stripe.Invoice.Status;
  /** Made up unless given. A draft has none. */
  number?: string;
  /** What the customer's credit balance took off the total. */
  creditedMinor?: number;
  /** A part payment. */
  paidMinor?: number;
}

export interface SubscriptionSeed {
  id?: string;
  customer: string;
  items: readonly SubscriptionItem[];
  /** `usd` unless given. */
  currency?: string;
  /** `active` unless given. */
  status?: Stripe.Subscription.Status;
  /** Paid, and for the items' sum, unless given. */
  latestInvoice?: Partial<Omit<InvoiceSeed, 'customer' | 'currency'>>;
}

/** Replaces an invoice that has the same id, as when it is paid or voided. */
export function putInvoice(account: Account, seed: InvoiceSeed): Invoice {
  const { id = account.invoices.nextId(), currency = 'usd', status = 'open', totalMinor } = seed;
  const { number = `${id.slice(-8).toUpperCase()}-0001`, creditedMinor = 0, paidMinor = 0 } = seed;
  const dueMinor = totalMinor - creditedMinor;
  return account.invoices.put({
    object: 'invoice',
    id,
    created: account.invoices.find(id)?.created ?? account.clock.nowSeconds,
    customer: activeCustomer(account, seed.customer).id,
    currency,
    status,
    number: status === 'draft' ? null : number,
    totalMinor,
    dueMinor,
    paidMinor: status === 'paid' ? dueMinor : paidMinor,
  });
}

/** Replaces a subscription that has the same id. */
export function putSubscription(account: Account, seed: SubscriptionSeed): Subscription {
  const { id = account.subscriptions.nextId(), currency = 'usd', status = 'active' } = seed;
  const { customer, items } = seed;
  const totalMinor = items.reduce((sum, item) => sum + fixedPrice(item), 0);
  const invoice = {
    customer,
    currency,
    totalMinor,
    status: 'paid',
    ...seed.latestInvoice,
  } as const;
  return account.subscriptions.put({
    object: 'subscription',
    id,
    created: account.subscriptions.find(id)?.created ?? account.clock.nowSeconds,
    customer,
    currency,
    status,
    items,
    latestInvoice: putInvoice(account, invoice).id,
  });
}

function fixedPrice(item: SubscriptionItem): number {
  const { unitAmountMinor, quantity = 1, packSize = 1, metered } = item;
  return metered ? 0 : (unitAmountMinor ?? 0) * Math.ceil(quantity / packSize);
}
