// Customers as a test wants them, without the API's rules: here a declining card can be saved.
import type { Account } from './model/account.js';
import { activeCustomer, blankCustomer, createMethod, updateCustomer } from './model/customers.js';
import type { Random } from './model/random.js';
import type { Metadata } from './model/records.js';
import { type Behaviour, findBehaviour } from './model/test-methods.js';

const DEFAULT_TEST_ID = 'pm_card_visa';

export interface CustomerSeed {
  id: string;
  email?: string;
  name?: string;
  metadata?: Metadata;
  /** One of Stripe's test ids, `pm_card_visa` unless given. Null saves no method. */
  paymentMethod?: string | null;
  deleted?: boolean;
}

export interface Crowd {
  count: number;
  prefix?: string;
  /** Each test id's share. What they leave of 1 goes to `pm_card_visa`; more is scaled down. */
  mix?: Record<string, number>;
}

function behaviourOf(testId: string): Behaviour {
  const behaviour = findBehaviour(testId);
  if (!behaviour) {
    throw new Error(
      `${JSON.stringify(testId)} is not a test payment method, such as pm_card_visa.`,
    );
  }
  return behaviour;
}

function saveMethod(account: Account, customerId: string, testId: string | null): string | null {
  return testId === null ? null : createMethod(account, behaviourOf(testId), customerId).id;
}

/** Replaces a customer who has the same id. Records no events. */
export function addCustomer(account: Account, seed: CustomerSeed): void {
  const { id, paymentMethod = DEFAULT_TEST_ID } = seed;
  const blank = blankCustomer(account, id);
  account.customers.put({
    ...blank,
    created: account.customers.find(id)?.created ?? blank.created,
    email: seed.email ?? null,
    name: seed.name ?? null,
    metadata: seed.metadata ?? blank.metadata,
    defaultPaymentMethod: saveMethod(account, id, paymentMethod),
    deleted: seed.deleted ?? false,
  });
}

export function generateCustomers(account: Account, crowd: Crowd, random: Random): void {
  const { count, prefix = 'cus_', mix = {} } = crowd;
  Object.keys(mix).forEach(behaviourOf);
  let total = 0;
  const bands = Object.entries(mix).map(([testId, share]) => ({ testId, upTo: (total += share) }));
  for (let index = 0; index < count; index++) {
    const draw = random() * Math.max(1, total);
    const paymentMethod = bands.find(({ upTo }) => draw < upTo)?.testId;
    addCustomer(account, { id: `${prefix}${index}`, paymentMethod });
  }
}

export function setDefaultMethod(
  account: Account,
  customerId: string,
  testId: string | null,
): void {
  const customer = activeCustomer(account, customerId);
  const defaultPaymentMethod = saveMethod(account, customer.id, testId);
  updateCustomer(account, { ...customer, defaultPaymentMethod });
}

export function setBehaviour(account: Account, customerId: string, testId: string): void {
  const { defaultPaymentMethod, defaultSource } = activeCustomer(account, customerId);
  const method = account.methods.find(defaultPaymentMethod ?? defaultSource ?? '');
  if (!method) throw new Error(`Customer ${customerId} has no default payment method.`);
  account.methods.put({ ...method, behaviour: behaviourOf(testId) });
}
