import type Stripe from 'stripe';
import type { SavedMethod } from '../domain/methods.js';
import type { Money } from '../domain/money.js';
import { lacksPermission } from './answer.js';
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
 * Every customer who is neither deleted nor on a test clock, newest first. Each page costs one
 * call. Fingerprints make a page slower, and are left out if the key may not read them.
 */
export async function* listCustomers(
  gateway: Gateway,
  { withFingerprints }: { withFingerprints: boolean },
): AsyncGenerator<Customer[]> {
  const expansion = { expand: [`data.${DEFAULT_METHOD_FIELD}`] };
  const expands =
    withFingerprints &&
    !lacksPermission(await gateway.read((v1) => v1.customers.list({ ...expansion, limit: 1 })));
  const pages = gateway.pages((stripe, paging) =>
    stripe.customers.list({ ...(expands && expansion), ...paging }),
  );
  for await (const page of pages) yield page.map(asCustomer);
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
