import type { Account } from './account.js';
import { ApiError, failure, invalid, missing } from './errors.js';
import { NO_METADATA } from './metadata.js';
import type { Customer, PaymentMethod } from './records.js';
import { type Behaviour, findBehaviour } from './test-methods.js';

/** Not yet stored. */
export function blankCustomer(account: Account, id = account.customers.nextId()): Customer {
  return {
    object: 'customer',
    id,
    created: account.clock.nowSeconds,
    email: null,
    name: null,
    description: null,
    metadata: NO_METADATA,
    defaultPaymentMethod: null,
    defaultSource: null,
    deleted: false,
  };
}

export function activeCustomer(account: Account, id: string, param?: string): Customer {
  const customer = account.customers.get(id, param);
  if (customer.deleted) throw missing('customer', id, param);
  return customer;
}

export function createMethod(
  account: Account,
  behaviour: Behaviour,
  customer: string | null,
  id = account.methods.nextId(),
): PaymentMethod {
  const created = account.clock.nowSeconds;
  const object = 'payment_method';
  return account.methods.put({ object, id, created, behaviour, customer, detached: false });
}

/** As on Stripe, each use of a test id makes a new payment method. */
export function resolveMethod(account: Account, id: string, param?: string): PaymentMethod {
  const behaviour = findBehaviour(id);
  return behaviour ? createMethod(account, behaviour, null) : account.methods.get(id, param);
}

/** A legacy card: a stored one, or a new one from a test token such as `tok_visa`. */
export function resolveSource(account: Account, id: string): PaymentMethod {
  if (id.startsWith('card_')) return account.methods.get(id, 'source');
  const behaviour = id.startsWith('tok_') && findBehaviour(id.replace('tok_', 'pm_card_'));
  if (!behaviour) throw missing('token', id, 'source');
  return createMethod(account, behaviour, null, account.methods.nextId().replace('pm_', 'card_'));
}

export function checkUsableBy(method: PaymentMethod, customer: string | null): void {
  const param = 'payment_method';
  if (method.detached) {
    throw invalid(`PaymentMethod ${method.id} was detached and may not be used again.`, { param });
  }
  if (method.customer !== null && method.customer !== customer) {
    throw invalid(`PaymentMethod ${method.id} does not belong to this customer.`, { param });
  }
}

export function attach(account: Account, method: PaymentMethod, customer: string): PaymentMethod {
  checkUsableBy(method, customer);
  if (method.customer === customer) return method;
  const { decline, refusesToAttach } = method.behaviour;
  if (decline && refusesToAttach) {
    const details = { type: 'card_error', code: decline.code, decline } as const;
    throw new ApiError(failure(402, decline.message, details));
  }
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
