import { z } from 'zod';
import type { Account } from '../model/account.js';
import * as customers from '../model/customers.js';
import { invalid } from '../model/errors.js';
import { mergeMetadata } from '../model/metadata.js';
import type { Answer, Customer } from '../model/records.js';
import type { PageQuery } from '../model/table.js';
import { endpoint, inList, listOf } from './endpoint.js';
import { DEFAULT_METHOD_FIELD } from './expand.js';
import { id, integer, list, metadata, paging, text } from './params.js';

const expandable = [DEFAULT_METHOD_FIELD];

const details = {
  email: text(512),
  name: text(256),
  preferred_locales: list(id),
  description: text(5000),
  metadata,
  source: id.optional(),
  invoice_settings: z.strictObject({ default_payment_method: text(255) }).optional(),
};
type Details = z.output<z.ZodObject<typeof details>> & { default_source?: string | null };

function ownMethod(account: Account, owner: Customer, methodId: string, param: string): string {
  if (account.methods.get(methodId, param).customer === owner.id) return methodId;
  throw invalid(`The customer does not have a payment method with the ID ${methodId}.`, { param });
}

function withDetails(account: Account, customer: Customer, params: Details): Customer {
  const { email = customer.email, name = customer.name } = params;
  const { description = customer.description } = params;
  const { preferred_locales: preferredLocales = customer.preferredLocales } = params;
  const merged = mergeMetadata(customer.metadata, params.metadata);
  let { defaultPaymentMethod, defaultSource } = customer;

  const method = params.invoice_settings?.default_payment_method;
  if (method !== undefined) {
    const param = 'invoice_settings[default_payment_method]';
    defaultPaymentMethod = method && ownMethod(account, customer, method, param);
  }
  if (params.source !== undefined) {
    const source = customers.resolveSource(account, params.source);
    defaultSource = customers.attach(account, source, customer.id).id;
  } else if (params.default_source !== undefined) {
    const source = params.default_source;
    defaultSource = source && ownMethod(account, customer, source, 'default_source');
  }
  const defaults = { defaultPaymentMethod, defaultSource };
  return { ...customer, email, name, preferredLocales, description, metadata: merged, ...defaults };
}

function listMethods(
  account: Account,
  url: string,
  customer: Customer,
  query: PageQuery & { type?: string },
): Answer {
  // A customer has few methods, so all are read and then filtered by type.
  const all = account.methods.page({ ...query, limit: Infinity }, ['customer', customer.id]).data;
  const found = all.filter(({ behaviour }) => behaviour.type === (query.type ?? behaviour.type));
  const data = query.ending_before ? found.slice(-query.limit) : found.slice(0, query.limit);
  return listOf(url, { data, hasMore: found.length > query.limit });
}

export const customerEndpoints = [
  endpoint('customers.create', 'POST /v1/customers', {
    params: { ...details, payment_method: id.optional() },
    expandable,
    run(account, params) {
      // Stored as deleted first: if the request is refused, what it attached still has an owner.
      const blank = account.customers.put({ ...customers.blankCustomer(account), deleted: true });
      if (params.payment_method !== undefined) {
        const method = customers.resolveMethod(account, params.payment_method, 'payment_method');
        customers.attach(account, method, blank.id);
        if (params.invoice_settings?.default_payment_method === params.payment_method) {
          params.invoice_settings.default_payment_method = method.id;
        }
      }
      const customer = withDetails(account, { ...blank, deleted: false }, params);
      return account.emit('customer.created', account.customers.put(customer));
    },
  }),
  endpoint('customers.update', 'POST /v1/customers/:id', {
    params: { ...details, default_source: text(255) },
    expandable,
    run(account, params, customerId) {
      const customer = customers.activeCustomer(account, customerId);
      return customers.updateCustomer(account, withDetails(account, customer, params));
    },
  }),
  endpoint('customers.retrieve', 'GET /v1/customers/:id', {
    params: {},
    expandable,
    run: (account, _, customerId) => account.customers.get(customerId),
  }),
  endpoint('customers.delete', 'DELETE /v1/customers/:id', {
    params: {},
    run(account, _, customerId) {
      const customer = customers.activeCustomer(account, customerId);
      account.emit('customer.deleted', customer);
      return account.customers.put({ ...customer, deleted: true });
    },
  }),
  endpoint('customers.list', 'GET /v1/customers', {
    params: { ...paging, email: id.optional(), test_clock: id.optional() },
    expandable: inList(expandable),
    run(account, { email, test_clock: clock, ...query }) {
      if (email && clock) throw invalid('The simulator takes only one of email and test_clock.');
      const selection = email
        ? (['email', email] as const)
        : (['standing', clock ?? 'active'] as const);
      return listOf('/v1/customers', account.customers.page(query, selection));
    },
  }),

  endpoint('customers.list_payment_methods', 'GET /v1/customers/:id/payment_methods', {
    params: { ...paging, type: id.optional() },
    run(account, query, customerId) {
      const url = `/v1/customers/${customerId}/payment_methods`;
      return listMethods(account, url, customers.activeCustomer(account, customerId), query);
    },
  }),
  endpoint('payment_methods.list', 'GET /v1/payment_methods', {
    params: { ...paging, customer: id, type: id.optional() },
    run(account, query) {
      const customer = customers.activeCustomer(account, query.customer, 'customer');
      return listMethods(account, '/v1/payment_methods', customer, query);
    },
  }),
  endpoint('payment_methods.retrieve', 'GET /v1/payment_methods/:id', {
    params: {},
    run: (account, _, methodId) => customers.resolveMethod(account, methodId),
  }),
  endpoint('payment_methods.update', 'POST /v1/payment_methods/:id', {
    params: { card: z.strictObject({ exp_year: integer }) },
    run(account, { card }, methodId) {
      const method = account.methods.get(methodId);
      if (method.customer === null) throw invalid('Only an attached PaymentMethod can be updated.');
      const updated = account.methods.put({ ...method, expiryYear: card.exp_year });
      return account.emit('payment_method.updated', updated, method);
    },
  }),
  endpoint('payment_methods.attach', 'POST /v1/payment_methods/:id/attach', {
    params: { customer: id },
    run(account, params, methodId) {
      const customer = customers.activeCustomer(account, params.customer, 'customer');
      return customers.attach(account, customers.resolveMethod(account, methodId), customer.id);
    },
  }),
  endpoint('payment_methods.detach', 'POST /v1/payment_methods/:id/detach', {
    params: {},
    run: (account, _, methodId) => customers.detach(account, account.methods.get(methodId)),
  }),
];
