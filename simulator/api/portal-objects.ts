import type Stripe from 'stripe';
import { PORTAL_FEATURES, type PortalConfiguration, type PortalSession } from '../model/records.js';

export function configuration(
  row: PortalConfiguration,
  livemode: boolean,
): Partial<Stripe.BillingPortal.Configuration> {
  const features = PORTAL_FEATURES.map((name) => [name, { enabled: row.features.includes(name) }]);
  return {
    id: row.id,
    object: 'billing_portal.configuration',
    active: row.active,
    created: row.created,
    features: Object.fromEntries(features) as Stripe.BillingPortal.Configuration.Features,
    is_default: false,
    livemode,
    login_page: { enabled: row.hasLoginPage, url: null },
    metadata: row.metadata,
    name: row.name,
  };
}

export function session(
  row: PortalSession,
  livemode: boolean,
): Partial<Stripe.BillingPortal.Session> {
  return {
    id: row.id,
    object: 'billing_portal.session',
    after_expiration: row.recovery && {
      type: 'customer_login',
      customer_login: { expires_at: row.recovery.until },
    },
    configuration: row.configuration,
    created: row.created,
    customer: row.customer,
    flow: row.flow && ({ type: row.flow } as Stripe.BillingPortal.Session.Flow),
    livemode,
    url: row.url,
  };
}
