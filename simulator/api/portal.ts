import { z } from 'zod';
import { activeCustomer } from '../model/customers.js';
import { invalid } from '../model/errors.js';
import { NO_METADATA, mergeMetadata } from '../model/metadata.js';
import { createSession } from '../model/portal.js';
import { PORTAL_FEATURES, type PortalConfiguration } from '../model/records.js';
import { endpoint, listOf } from './endpoint.js';
import { flag, id, integer, metadata, paging, text } from './params.js';

const CONFIGURATIONS = '/v1/billing_portal/configurations';

const toggle = z.strictObject({ enabled: flag });
const features = z.partialRecord(z.enum(PORTAL_FEATURES), toggle);
const details = { name: text(256), metadata, login_page: toggle.optional() };

type Changes = z.output<z.ZodObject<typeof details>> & {
  features?: z.output<typeof features>;
  active?: boolean;
};

function changed(before: PortalConfiguration, changes: Changes): PortalConfiguration {
  const { name = before.name, active = before.active } = changes;
  return {
    ...before,
    name,
    active,
    metadata: mergeMetadata(before.metadata, changes.metadata),
    hasLoginPage: changes.login_page?.enabled ?? before.hasLoginPage,
    features: PORTAL_FEATURES.filter(
      (feature) => changes.features?.[feature]?.enabled ?? before.features.includes(feature),
    ),
  };
}

export const portalEndpoints = [
  endpoint('billing_portal.configurations.create', `POST ${CONFIGURATIONS}`, {
    params: { ...details, features },
    run(account, params) {
      const blank: PortalConfiguration = {
        object: 'billing_portal.configuration',
        id: account.portalConfigurations.nextId(),
        created: account.clock.nowSeconds,
        name: null,
        active: true,
        metadata: NO_METADATA,
        hasLoginPage: false,
        features: [],
      };
      const created = account.portalConfigurations.put(changed(blank, params));
      return account.emit('billing_portal.configuration.created', created);
    },
  }),
  endpoint('billing_portal.configurations.update', `POST ${CONFIGURATIONS}/:id`, {
    params: { ...details, features: features.optional(), active: flag.optional() },
    run(account, params, configurationId) {
      const before = account.portalConfigurations.get(configurationId);
      const after = account.portalConfigurations.put(changed(before, params));
      return account.emit('billing_portal.configuration.updated', after, before);
    },
  }),
  endpoint('billing_portal.configurations.retrieve', `GET ${CONFIGURATIONS}/:id`, {
    params: {},
    run: (account, _, configurationId) => account.portalConfigurations.get(configurationId),
  }),
  endpoint('billing_portal.configurations.list', `GET ${CONFIGURATIONS}`, {
    params: { ...paging, active: flag.optional() },
    run: (account, { active, ...query }) =>
      listOf(
        CONFIGURATIONS,
        account.portalConfigurations.page(query, ['active', active?.toString()]),
      ),
  }),
  endpoint('billing_portal.sessions.create', 'POST /v1/billing_portal/sessions', {
    params: {
      customer: id,
      // The default configuration is made in the Dashboard, which is not modelled.
      configuration: id,
      flow_data: z.strictObject({ type: z.literal('payment_method_update') }).optional(),
      after_expiration: z
        .strictObject({
          type: z.literal('customer_login'),
          customer_login: z.strictObject({ expires_at: integer }).optional(),
        })
        .optional(),
    },
    run(account, params) {
      const customer = activeCustomer(account, params.customer, 'customer');
      const configuration = account.portalConfigurations.get(params.configuration, 'configuration');
      const flow = params.flow_data?.type ?? null;
      if (!configuration.active || (flow && !configuration.features.includes(flow))) {
        const message = 'The configuration is inactive, or does not enable this flow.';
        throw invalid(message, { param: 'configuration' });
      }
      const { after_expiration: expiration } = params;
      const session = createSession(account, {
        customer: customer.id,
        configuration: configuration.id,
        flow,
        recovery: expiration ? { until: expiration.customer_login?.expires_at ?? null } : null,
      });
      return account.emit('billing_portal.session.created', session);
    },
  }),
];
