import { balanceEndpoints } from './balance.js';
import { billingEndpoints } from './billing.js';
import { chargeEndpoints } from './charges.js';
import { customerEndpoints } from './customers.js';
import { type Endpoint, endpoint } from './endpoint.js';
import { eventEndpoints } from './events.js';
import { paymentIntentEndpoints } from './payment-intents.js';
import { portalEndpoints } from './portal.js';
import { reversalEndpoints } from './reversals.js';

const endpoints = [
  endpoint('account.retrieve', 'GET /v1/account', {
    params: {},
    run: (account) => ({
      object: 'account',
      id: account.id,
      chargesEnabled: account.settings.chargesEnabled,
    }),
  }),
  endpoint('mandates.retrieve', 'GET /v1/mandates/:id', {
    params: {},
    run: (account, _, mandateId) => account.mandates.get(mandateId),
  }),
  ...customerEndpoints,
  ...paymentIntentEndpoints,
  ...chargeEndpoints,
  ...reversalEndpoints,
  ...balanceEndpoints,
  ...billingEndpoints,
  ...portalEndpoints,
  ...eventEndpoints,
];
const endpointsByRoute = new Map(endpoints.map((each) => [each.route, each]));

export const OPERATIONS = endpoints.map(({ operation }) => operation);

/** A path is `/v1/<kind>/<id>/<action>`, where a kind may have a namespace. */
const ID_IN_PATH = /^(\/v1\/(?:billing_portal\/|(?!billing_portal\/))[^/]+\/)([^/]+)/;

export function findRoute(method: string, path: string): [Endpoint | undefined, pathId: string] {
  const pathId = ID_IN_PATH.exec(path)?.[2] ?? '';
  return [endpointsByRoute.get(`${method} ${path.replace(ID_IN_PATH, '$1:id')}`), pathId];
}
