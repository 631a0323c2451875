import type { Account } from '../model/account.js';
import {
  checkChargesEnabled,
  createCharge,
  failedAttempt,
  throwIfDeclined,
} from '../model/charges.js';
import { checkUsableBy, resolveSource } from '../model/customers.js';
import { ApiError, failure, invalid } from '../model/errors.js';
import type { PaymentMethod } from '../model/records.js';
import { AUTHENTICATION_REQUIRED } from '../model/test-methods.js';
import { endpoint, inList, listOf } from './endpoint.js';
import { id, paging } from './params.js';
import { newTerms, readTerms } from './terms.js';

const expandable = ['payment_intent'];

/**
 * Stripe looks only at `default_source`. Falling back on the default payment method lets one set
 * of test customers serve both the legacy API and PaymentIntents.
 */
function defaultCard(account: Account, customerId: string | null): PaymentMethod {
  if (customerId === null) {
    throw invalid('Must provide source or customer.', { code: 'parameter_missing' });
  }
  const { defaultSource, defaultPaymentMethod } = account.customers.get(customerId);
  const method = account.methods.find(defaultSource ?? defaultPaymentMethod ?? '');
  if (method?.behaviour.type === 'card') return method;
  const details = { type: 'card_error', code: 'missing', param: 'card' } as const;
  throw new ApiError(failure(402, 'Cannot charge a customer that has no active card', details));
}

export const chargeEndpoints = [
  endpoint('charges.create', 'POST /v1/charges', {
    params: { ...newTerms, source: id.optional() },
    run(account, params) {
      checkChargesEnabled(account);
      const terms = readTerms(account, params);
      const method = params.source
        ? resolveSource(account, params.source)
        : defaultCard(account, terms.customer);
      checkUsableBy(method, terms.customer);
      const { behaviour } = method;
      const decline =
        behaviour.needsAuthentication === 'always' ? AUTHENTICATION_REQUIRED : behaviour.decline;
      const charge = createCharge(account, { terms, method, paymentIntent: null, decline });
      throwIfDeclined(failedAttempt(charge));
      return charge;
    },
  }),
  endpoint('charges.retrieve', 'GET /v1/charges/:id', {
    params: {},
    expandable,
    run: (account, _, chargeId) => account.charges.get(chargeId),
  }),
  endpoint('charges.list', 'GET /v1/charges', {
    params: { ...paging, customer: id.optional(), payment_intent: id.optional() },
    expandable: inList(expandable),
    run: (account, { customer, payment_intent: intent, ...query }) =>
      listOf(
        '/v1/charges',
        account.charges.page(query, intent ? ['intent', intent] : ['customer', customer]),
      ),
  }),
];
