// Stripe Billing's records in Stripe's shapes.
import type Stripe from 'stripe';
import type * as records from '../model/records.js';

export function invoice(row: records.Invoice, livemode: boolean): Partial<Stripe.Invoice> {
  return {
    id: row.id,
    object: 'invoice',
    amount_due: row.dueMinor,
    amount_paid: row.paidMinor,
    amount_remaining: row.dueMinor - row.paidMinor,
    created: row.created,
    currency: row.currency,
    customer: row.customer,
    livemode,
    number: row.number,
    status: row.status,
    total: row.totalMinor,
  };
}

export function subscription(
  row: records.Subscription,
  livemode: boolean,
): Record<string, unknown> {
  const fields: Partial<Stripe.Subscription> = {
    id: row.id,
    object: 'subscription',
    created: row.created,
    currency: row.currency,
    customer: row.customer,
    latest_invoice: row.latestInvoice,
    livemode,
    status: row.status,
  };
  const data = row.items.map((item, index) => ({
    id: `${row.id.replace('sub_', 'si_')}${index}`,
    object: 'subscription_item',
    price: price(item, row.currency),
    // Usage is counted by a meter, so a metered item has no quantity.
    quantity: item.metered ? undefined : (item.quantity ?? 1),
    subscription: row.id,
  }));
  const url = `/v1/subscription_items?subscription=${row.id}`;
  return { ...fields, items: { object: 'list', data, has_more: false, url } };
}

function price(item: records.SubscriptionItem, currency: string): object {
  const { unitAmountMinor, packSize, metered } = item;
  const fields: Partial<Stripe.Price> = {
    object: 'price',
    billing_scheme: unitAmountMinor === null ? 'tiered' : 'per_unit',
    currency,
    transform_quantity: packSize ? { divide_by: packSize, round: 'up' } : null,
    type: 'recurring',
    unit_amount: unitAmountMinor,
  };
  return {
    ...fields,
    recurring: {
      interval: 'month',
      interval_count: 1,
      usage_type: metered ? 'metered' : 'licensed',
    },
    unit_amount_decimal: unitAmountMinor?.toString() ?? null,
  };
}
