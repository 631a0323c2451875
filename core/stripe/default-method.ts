import type Stripe from 'stripe';
import type { MissingMethod, SavedMethod } from '../domain/methods.js';
import { type Answer, lacksPermission, valueOf } from './answer.js';
import type { Gateway } from './gateway.js';
import { idOf } from './intent-outcome.js';
import { asSavedMethod } from './saved-method.js';

type AnyCustomer = Stripe.Customer | Stripe.DeletedCustomer;

export const DEFAULT_METHOD_FIELD = 'invoice_settings.default_payment_method';

/** Stripe never picks the invoice default by itself, and would fall back to the legacy source. */
export function defaultMethodOf(customer: AnyCustomer): SavedMethod | null {
  if (customer.deleted) return null;
  const method = customer.invoice_settings.default_payment_method ?? idOf(customer.default_source);
  return method ? asSavedMethod(method) : null;
}

/** Null if Stripe has no such customer. The default has its fingerprint, if the key may read that. */
export async function readCustomer(gateway: Gateway, id: string): Promise<AnyCustomer | null> {
  const read = (expand?: string[]): Promise<Answer<AnyCustomer>> =>
    gateway.read((stripe) => stripe.customers.retrieve(id, { expand }));
  const expanded = await read([DEFAULT_METHOD_FIELD]);
  const answer = lacksPermission(expanded) ? await read() : expanded;
  return isMissing(answer) ? null : valueOf(answer);
}

/** The customer's default, or else their only method. */
export async function lookUpMethod(
  gateway: Gateway,
  id: string,
): Promise<SavedMethod | MissingMethod> {
  const customer = await readCustomer(gateway, id);
  if (customer === null || customer.deleted) return 'none';
  return defaultMethodOf(customer) ?? lookUpSoleMethod(gateway, id);
}

/** Checkout and SetupIntents attach a method without making it the default. */
export async function lookUpSoleMethod(
  gateway: Gateway,
  customer: string,
): Promise<SavedMethod | MissingMethod> {
  const answer = await gateway.read((stripe) =>
    stripe.customers.listPaymentMethods(customer, { limit: 2 }),
  );
  if (lacksPermission(answer)) return 'unreadable';
  const [first, second] = isMissing(answer) ? [] : valueOf(answer).data;
  if (first === undefined) return 'none';
  return second === undefined ? asSavedMethod(first) : 'several';
}

/** Gives the id alone if the method is gone, or the key may not read it. */
export async function readMethod(gateway: Gateway, id: string): Promise<SavedMethod> {
  const answer = await gateway.read((stripe) => stripe.paymentMethods.retrieve(id));
  if (answer.kind === 'rejected' || lacksPermission(answer)) return { id };
  return asSavedMethod(valueOf(answer));
}

function isMissing(answer: Answer<unknown>): boolean {
  return answer.kind === 'rejected' && answer.code === 'resource_missing';
}
