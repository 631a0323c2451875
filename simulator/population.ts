// Customers as a test wants them, without the API's rules: here a declining card can be saved.
import type { Account } from './model/account.js';
import { BLANK_TERMS, createCharge } from './model/charges.js';
import {
  type MethodIdentity,
  activeCustomer,
  blankCustomer,
  createMethod,
  updateCustomer,
} from './model/customers.js';
import { findSession, recover, saveCard, visit } from './model/portal.js';
import type { Random } from './model/random.js';
import type { Metadata, PaymentMethod } from './model/records.js';
import { type Behaviour, type Decline, declined, findBehaviour } from './model/test-methods.js';

const DEFAULT_TEST_ID = 'pm_card_visa';

/** One of Stripe's test ids, or a method that differs from one. */
export type MethodSeed =
  | string
  | (MethodIdentity & {
      /** A test id: `pm_card_visa` unless given. */
      like?: string;
      traits?: Partial<Omit<Behaviour, 'decline'>>;
      /** Its `code` is `card_declined` unless given. */
      decline?: Partial<Decline> & Pick<Decline, 'declineCode'>;
    });

export interface CustomerSeed {
  id: string;
  email?: string;
  name?: string;
  preferredLocales?: readonly string[];
  metadata?: Metadata;
  /** The default: `pm_card_visa` unless given. Null saves none. */
  paymentMethod?: MethodSeed | null;
  /** Methods that are no default, as Checkout and SetupIntents leave them. */
  attached?: readonly MethodSeed[];
  /** The legacy `default_source`. */
  source?: MethodSeed;
  testClock?: string;
  deleted?: boolean;
}

export interface Crowd {
  count: number;
  prefix?: string;
  /** Each test id's share. What they leave of 1 goes to `pm_card_visa`; more is scaled down. */
  mix?: Record<string, number>;
}

export interface OutsidePayments {
  amountMinor: number;
  currency?: string;
  count?: number;
  /** An id for it to name, such as one that a ledger filled by SQL knows. */
  paymentIntent?: string;
}

function behaviourOf(seed: MethodSeed): Behaviour {
  if (typeof seed !== 'string') {
    const { like = DEFAULT_TEST_ID, decline, traits } = seed;
    const behaviour = { ...behaviourOf(like), ...traits };
    if (!decline) return behaviour;
    return { ...behaviour, decline: { ...declined(decline.declineCode), ...decline } };
  }
  const behaviour = findBehaviour(seed);
  if (!behaviour) {
    throw new Error(`${JSON.stringify(seed)} is not a test payment method, such as pm_card_visa.`);
  }
  return behaviour;
}

function saveMethod(account: Account, customerId: string, seed: MethodSeed): PaymentMethod {
  return createMethod(account, behaviourOf(seed), customerId, typeof seed === 'string' ? {} : seed);
}

/** Replaces a customer who has the same id. Records no events. */
export function addCustomer(account: Account, seed: CustomerSeed): void {
  const { id, paymentMethod = DEFAULT_TEST_ID } = seed;
  const blank = blankCustomer(account, id);
  for (const old of account.methods.slice(['customer', id])) {
    account.methods.put({ ...old, customer: null, detached: true });
  }
  account.customers.put({
    ...blank,
    created: account.customers.find(id)?.created ?? blank.created,
    email: seed.email ?? null,
    name: seed.name ?? null,
    preferredLocales: seed.preferredLocales ?? blank.preferredLocales,
    metadata: seed.metadata ?? blank.metadata,
    defaultPaymentMethod: paymentMethod === null ? null : saveMethod(account, id, paymentMethod).id,
    defaultSource: seed.source ? saveMethod(account, id, seed.source).id : null,
    testClock: seed.testClock ?? null,
    deleted: seed.deleted ?? false,
  });
  for (const method of seed.attached ?? []) saveMethod(account, id, method);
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

export function attachMethod(account: Account, customerId: string, seed: MethodSeed): string {
  const method = saveMethod(account, activeCustomer(account, customerId).id, seed);
  return account.emit('payment_method.attached', method).id;
}

export function setDefaultMethod(
  account: Account,
  customerId: string,
  seed: MethodSeed | null,
): string | null {
  const customer = activeCustomer(account, customerId);
  const isSaved = typeof seed === 'string' && account.methods.find(seed)?.customer === customerId;
  const id = seed === null || isSaved ? seed : attachMethod(account, customerId, seed);
  updateCustomer(account, { ...customer, defaultPaymentMethod: id });
  return id;
}

/** The method with this id, or the default of the customer with it. */
export function methodOf(account: Account, id: string): PaymentMethod {
  const named = account.methods.find(id);
  if (named) return named;
  const { defaultPaymentMethod, defaultSource } = activeCustomer(account, id);
  const method = account.methods.find(defaultPaymentMethod ?? defaultSource ?? '');
  if (!method) throw new Error(`Customer ${id} has no default payment method.`);
  return method;
}

export function setBehaviour(account: Account, id: string, seed: MethodSeed): void {
  account.methods.put({ ...methodOf(account, id), behaviour: behaviourOf(seed), blockedFor: null });
}

export function renewCard(account: Account, id: string, by: 'network' | 'customer'): void {
  const card = methodOf(account, id);
  const renewed = account.methods.put({
    ...card,
    behaviour: { ...card.behaviour, decline: undefined },
    expiryYear: card.expiryYear + 1,
  });
  const event = by === 'network' ? 'automatically_updated' : 'updated';
  account.emit(`payment_method.${event}`, renewed, card);
}

export function enterAgain(account: Account, id: string): string {
  const { behaviour, customer, fingerprint } = methodOf(account, id);
  if (customer === null) throw new Error(`${id} is not attached to a customer.`);
  const again = createMethod(account, behaviour, customer, { fingerprint });
  account.emit('payment_method.attached', again);
  setDefaultMethod(account, customer, again.id);
  return again.id;
}

export function followLink(account: Account, url: string, seed: MethodSeed): string {
  const linked = findSession(account, url);
  if (!linked) throw new Error('No such link.');
  const { email } = activeCustomer(account, linked.customer);
  const session = visit(account, linked) ? linked : recover(account, linked, email ?? '');
  const fingerprint = typeof seed === 'string' ? undefined : seed.fingerprint;
  return saveCard(account, session, behaviourOf(seed), fingerprint).id;
}

export function chargeElsewhere(account: Account, payments: OutsidePayments): void {
  const { amountMinor, currency = 'usd', count = 1, paymentIntent = null } = payments;
  const terms = { ...BLANK_TERMS, amountMinor, currency };
  const method = createMethod(account, behaviourOf(DEFAULT_TEST_ID), null);
  for (let index = 0; index < count; index++) {
    createCharge(account, { terms, method, paymentIntent, decline: undefined });
  }
}
