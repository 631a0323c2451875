import type Stripe from 'stripe';
import type { SavedMethod } from '../domain/methods.js';
import type { Money } from '../domain/money.js';
import { NotPermitted } from './answer.js';
import { DEFAULT_METHOD_FIELD, defaultMethodOf, readCustomer } from './default-method.js';
import { type Gateway, retryRead } from './gateway.js';

export interface Customer {
  id: string;
  email: string | null;
  name: string | null;
  metadata: Record<string, string | undefined>;
  defaultMethod: SavedMethod | null;
  /** What Stripe takes off the customer's next Stripe invoice. A PaymentIntent never uses it. */
  credit: Money | null;
}

/**
 * Every customer who is neither deleted nor on a test clock, in no order. Each page costs one
 * call. A default method's details make a page slower, and are left out if the key may not read them.
 */
export async function* listCustomers(
  gateway: Gateway,
  { withMethods }: { withMethods: boolean },
): AsyncGenerator<Customer[]> {
  const expand = withMethods ? [`data.${DEFAULT_METHOD_FIELD}`] : undefined;
  const pages = gateway.longList((stripe, paging) => stripe.customers.list({ expand, ...paging }));
  let hasBegun = false;
  try {
    for await (const page of pages) {
      hasBegun = true;
      yield page.map(asCustomer);
    }
  } catch (error) {
    if (hasBegun || !withMethods || !(error instanceof NotPermitted)) throw error;
    yield* listCustomers(gateway, { withMethods: false });
  }
}

export async function retrieveCustomer(
  gateway: Gateway,
  id: string,
): Promise<Customer | 'deleted' | 'no_match'> {
  const customer = await retryRead(() => readCustomer(gateway, id));
  if (customer === null) return 'no_match';
  return customer.deleted ? 'deleted' : asCustomer(customer);
}

function asCustomer(customer: Stripe.Customer): Customer {
  const { id, email, name = null, metadata, balance, currency } = customer;
  // A negative balance is in the customer's favour.
  const credit = balance < 0 && currency ? { amountMinor: -balance, currency } : null;
  return { id, email, name, metadata, defaultMethod: defaultMethodOf(customer), credit };
}
