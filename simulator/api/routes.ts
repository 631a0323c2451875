import { billingEndpoints } from './billing.js';
import { chargeEndpoints } from './charges.js';
import { customerEndpoints } from './customers.js';
import { type Endpoint, endpoint } from './endpoint.js';
import { eventEndpoints } from './events.js';
import { paymentIntentEndpoints } from './payment-intents.js';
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
  ...billingEndpoints,
  ...eventEndpoints,
];
const endpointsByRoute = new Map(endpoints.map((each) => [each.route, each]));

export const OPERATIONS = endpoints.map(({ operation }) => operation);

/** In `/v1/<kind>/<id>/<action>`. */
const ID_SEGMENT = 3;

export function findRoute(method: string, path: string): [Endpoint | undefined, pathId: string] {
  const segments = path.split('/');
  const pathId = segments[ID_SEGMENT] ?? '';
  if (pathId) segments[ID_SEGMENT] = ':id';
  return [endpointsByRoute.get(`${method} ${segments.join('/')}`), pathId];
}
