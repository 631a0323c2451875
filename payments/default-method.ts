import type Stripe from 'stripe';
import { valueOf } from './answer.js';
import type { Gateway } from './gateway.js';
import { idOf } from './intent-outcome.js';

/** Stripe never picks the invoice default by itself, and would use the legacy source unasked. */
export function defaultMethodOf(customer: Stripe.Customer | Stripe.DeletedCustomer): string | null {
  if (customer.deleted) return null;
  return idOf(customer.invoice_settings.default_payment_method) ?? idOf(customer.default_source);
}

export async function lookUpDefaultMethod(gateway: Gateway, id: string): Promise<string | null> {
  const answer = await gateway.read((stripe) => stripe.customers.retrieve(id));
  if (answer.kind === 'rejected' && answer.code === 'resource_missing') return null;
  return defaultMethodOf(valueOf(answer));
}
