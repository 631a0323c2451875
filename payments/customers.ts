import pRetry from 'p-retry';
import type Stripe from 'stripe';
import { NoAnswer, valueOf } from './answer.js';
import { defaultMethodOf } from './default-method.js';
import type { Gateway } from './gateway.js';

export interface Customer {
  id: string;
  email: string | null;
  name: string | null;
  metadata: Record<string, string | undefined>;
  defaultMethod: string | null;
}

/** Every customer who is not deleted, newest first. Each page costs one call. */
export async function* listCustomers(gateway: Gateway): AsyncGenerator<Customer[]> {
  for await (const page of gateway.pages((stripe, paging) => stripe.customers.list(paging))) {
    yield page.map(asCustomer);
  }
}

export function retrieveCustomer(
  gateway: Gateway,
  id: string,
): Promise<Customer | 'deleted' | 'no_match'> {
  return pRetry(
    async () => {
      const answer = await gateway.read((stripe) => stripe.customers.retrieve(id));
      if (answer.kind === 'rejected' && answer.code === 'resource_missing') return 'no_match';
      const customer = valueOf(answer);
      return customer.deleted ? 'deleted' : asCustomer(customer);
    },
    { retries: 4, minTimeout: 250, shouldRetry: ({ error }) => error instanceof NoAnswer },
  );
}

function asCustomer(customer: Stripe.Customer): Customer {
  const { id, email, name = null, metadata } = customer;
  return { id, email, name, metadata, defaultMethod: defaultMethodOf(customer) };
}
