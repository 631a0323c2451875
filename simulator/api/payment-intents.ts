import { z } from 'zod';
import type { Account } from '../model/account.js';
import { checkChargesEnabled } from '../model/charges.js';
import { checkUsableBy, resolveMethod } from '../model/customers.js';
import { invalid } from '../model/errors.js';
import { cancel, checkOpen, confirm } from '../model/payment-intents.js';
import type { PaymentIntent } from '../model/records.js';
import { endpoint, inList, listOf } from './endpoint.js';
import { flag, id, integer, list, paging } from './params.js';
import { newTerms, readTerms, termChanges } from './terms.js';

const expandable = ['latest_charge', 'payment_method', 'customer'];

const methodChoice = {
  payment_method: id.optional(),
  allowed_payment_method_types: list(id),
  capture_method: z.enum(['automatic', 'automatic_async']).optional(),
};

const confirmOnly = {
  off_session: z.union([flag, z.enum(['one_off', 'recurring']).transform(() => true)]).optional(),
  error_on_requires_action: flag.optional(),
  return_url: id.optional(),
  mandate: id.optional(),
  mandate_data: z.looseObject({}).optional(),
};

function withMethod(account: Account, intent: PaymentIntent, methodId?: string): PaymentIntent {
  if (methodId === undefined) return intent;
  const method = resolveMethod(account, methodId, 'payment_method');
  checkUsableBy(method, intent.terms.customer);
  return { ...intent, paymentMethod: method.id, status: 'requires_confirmation' };
}

export const paymentIntentEndpoints = [
  endpoint('payment_intents.create', 'POST /v1/payment_intents', {
    params: {
      ...newTerms,
      ...methodChoice,
      ...confirmOnly,
      confirm: flag.optional(),
      automatic_payment_methods: z
        .strictObject({ enabled: flag, allow_redirects: z.enum(['always', 'never']).optional() })
        .optional(),
    },
    expandable,
    run(account, params) {
      const param = Object.keys(confirmOnly).find((name) => name in params);
      if (param && !params.confirm) {
        throw invalid(`${param} can be given only when confirm is true.`, { param });
      }
      checkChargesEnabled(account);
      const automatic = params.automatic_payment_methods;
      if (automatic && params.allowed_payment_method_types) {
        throw invalid('Give only one of automatic_payment_methods, allowed_payment_method_types.');
      }
      const blank: PaymentIntent = {
        object: 'payment_intent',
        id: account.intents.nextId(),
        created: account.clock.nowSeconds,
        terms: readTerms(account, params),
        status: 'requires_payment_method',
        paymentMethod: null,
        allowedTypes:
          automatic?.enabled === false ? ['card'] : (params.allowed_payment_method_types ?? null),
        allowsRedirects: automatic?.allow_redirects !== 'never',
        latestCharge: null,
        lastFailure: null,
        failureCount: 0,
        cancellation: null,
      };
      const intent = account.intents.put(withMethod(account, blank, params.payment_method));
      account.emit('payment_intent.created', intent);
      if (!params.confirm) return intent;
      return confirm(account, intent, { ...params, payment_method: undefined });
    },
  }),
  endpoint('payment_intents.update', 'POST /v1/payment_intents/:id', {
    params: { ...termChanges, ...methodChoice },
    expandable,
    run(account, params, intentId) {
      const intent = account.intents.get(intentId);
      const fixedOncePaid = ['amount', 'currency', 'customer', ...Object.keys(methodChoice)];
      if (fixedOncePaid.some((name) => name in params)) checkOpen(intent, 'update');
      const terms = readTerms(account, params, intent.terms);
      const allowedTypes = params.allowed_payment_method_types ?? intent.allowedTypes;
      const updated = { ...intent, terms, allowedTypes };
      return account.intents.put(withMethod(account, updated, params.payment_method));
    },
  }),
  endpoint('payment_intents.confirm', 'POST /v1/payment_intents/:id/confirm', {
    params: {
      ...methodChoice,
      ...confirmOnly,
      receipt_email: termChanges.receipt_email,
      amount_to_confirm: integer.optional(),
    },
    expandable,
    run(account, params, intentId) {
      const intent = account.intents.get(intentId);
      const { amount_to_confirm: expectedMinor = intent.terms.amountMinor } = params;
      if (expectedMinor !== intent.terms.amountMinor) {
        const param = 'amount_to_confirm';
        throw invalid(`${param} is not the amount of this PaymentIntent.`, { param });
      }
      const terms =
        'receipt_email' in params ? readTerms(account, params, intent.terms) : intent.terms;
      const allowedTypes = params.allowed_payment_method_types ?? intent.allowedTypes;
      return confirm(account, { ...intent, terms, allowedTypes }, params);
    },
  }),
  endpoint('payment_intents.cancel', 'POST /v1/payment_intents/:id/cancel', {
    params: {
      cancellation_reason: z
        .enum(['duplicate', 'fraudulent', 'requested_by_customer', 'abandoned'])
        .optional(),
    },
    expandable,
    run: (account, params, intentId) =>
      cancel(account, account.intents.get(intentId), params.cancellation_reason ?? null),
  }),
  endpoint('payment_intents.retrieve', 'GET /v1/payment_intents/:id', {
    params: {},
    expandable,
    run: (account, _, intentId) => account.intents.get(intentId),
  }),
  endpoint('payment_intents.list', 'GET /v1/payment_intents', {
    params: { ...paging, customer: id.optional() },
    expandable: inList(expandable),
    run: (account, query) =>
      listOf('/v1/payment_intents', account.intents.page(query, ['customer', query.customer])),
  }),
];
