import { hash } from 'node:crypto';
import type { Account } from './account.js';
import { throwIfDeclined } from './charges.js';
import { invalid, missing } from './errors.js';
import { createMandate, takesMandate } from './mandates.js';
import { NO_METADATA } from './metadata.js';
import type { Customer, PaymentMethod } from './records.js';
import { type Behaviour, findBehaviour } from './test-methods.js';

const NO_LOCALES: readonly string[] = [];

/** Not yet stored. */
export function blankCustomer(account: Account, id = account.customers.nextId()): Customer {
  return {
    object: 'customer',
    id,
    created: account.clock.nowSeconds,
    email: null,
    name: null,
    preferredLocales: NO_LOCALES,
    description: null,
    metadata: NO_METADATA,
    defaultPaymentMethod: null,
    defaultSource: null,
    testClock: null,
    balanceMinor: 0,
    currency: null,
    deleted: false,
  };
}

export function activeCustomer(account: Account, id: string, param?: string): Customer {
  const customer = account.customers.get(id, param);
  if (customer.deleted) throw missing('customer', id, param);
  return customer;
}

const CARD_LIFE_YEARS = 3;

export interface MethodIdentity {
  id?: string;
  /** One that no other method has, unless given. */
  fingerprint?: string;
  /** The id of the mandate that it is saved with. Null saves it with none. */
  mandate?: string | null;
  /** A card's last month: a December three years on, unless given. It alone declines nothing. */
  expires?: { month: number; year: number };
}

export function fingerprintOf(text: string): string {
  return hash('md5', text).slice(0, 16);
}

export function createMethod(
  account: Account,
  behaviour: Behaviour,
  customer: string | null,
  identity: MethodIdentity = {},
): PaymentMethod {
  const { id = account.methods.nextId(), fingerprint = fingerprintOf(id), mandate } = identity;
  const created = account.clock.nowSeconds;
  const method = account.methods.put({
    object: 'payment_method',
    id,
    created,
    behaviour,
    customer,
    detached: false,
    fingerprint,
    expiryMonth: identity.expires?.month ?? 12,
    expiryYear:
      identity.expires?.year ?? new Date(created * 1000).getUTCFullYear() + CARD_LIFE_YEARS,
    blockedFor: account.methods.slice(['bankAccount', fingerprint])[0]?.blockedFor ?? null,
  });
  if (takesMandate(method) && mandate !== null) createMandate(account, method, mandate);
  return method;
}

/** As on Stripe, each use of a test id makes a new payment method with the same number. */
export function resolveMethod(account: Account, id: string, param?: string): PaymentMethod {
  const behaviour = findBehaviour(id);
  if (!behaviour) return account.methods.get(id, param);
  return createMethod(account, behaviour, null, { fingerprint: fingerprintOf(id) });
}

/** A legacy card: a stored one, or a new one from a test token such as `tok_visa`. */
export function resolveSource(account: Account, id: string): PaymentMethod {
  if (id.startsWith('card_')) return account.methods.get(id, 'source');
  const behaviour = id.startsWith('tok_') && findBehaviour(id.replace('tok_', 'pm_card_'));
  if (!behaviour) throw missing('token', id, 'source');
  return createMethod(account, behaviour, null, {
    id: account.methods.nextId().replace('pm_', 'card_'),
  });
}

export function checkUsableBy(method: PaymentMethod, customer: string | null): void {
  if (method.detached) {
    // Stripe gives this error neither a code nor a parameter.
    throw invalid(`PaymentMethod ${method.id} was detached and may not be used again.`);
  }
  if (method.customer !== null && method.customer !== customer) {
    const message = `PaymentMethod ${method.id} does not belong to the customer ${customer}, but to ${method.customer}.`;
    throw invalid(message, { param: 'payment_method' });
  }
}

export function attach(account: Account, method: PaymentMethod, customer: string): PaymentMethod {
  checkUsableBy(method, customer);
  if (method.customer === customer) return method;
  const { decline, refusesToAttach } = method.behaviour;
  if (decline && refusesToAttach) throwIfDeclined({ decline, method, charge: null });
  return account.emit('payment_method.attached', account.methods.put({ ...method, customer }));
}

export function detach(account: Account, method: PaymentMethod): PaymentMethod {
  if (method.customer === null) {
    throw invalid(`PaymentMethod ${method.id} is not attached to a customer.`);
  }
  const detached = account.methods.put({ ...method, customer: null, detached: true });
  account.emit('payment_method.detached', detached, method);
  const owner = account.customers.get(method.customer);
  if (owner.defaultPaymentMethod === method.id) {
    updateCustomer(account, { ...owner, defaultPaymentMethod: null });
  } else if (owner.defaultSource === method.id) {
    updateCustomer(account, { ...owner, defaultSource: null });
  }
  return detached;
}

export function updateCustomer(account: Account, customer: Customer): Customer {
  const previous = account.customers.get(customer.id);
  return account.emit('customer.updated', account.customers.put(customer), previous);
}
