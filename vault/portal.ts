// A portal session can cancel subscriptions and pay invoices, unless its configuration forbids it.
import { DAY_MS, MINUTE_MS } from '../core/platform/duration.js';
import { parseBody } from './answer.js';
import type { Form } from './form.js';
import { STRIPE_ID } from './formats.js';
import { LINK_LIFE_DAYS, PORTAL_CONFIGURATION, isOwnPortal } from './protocol.js';
import { ProxyRefusal } from './refusals.js';
import type { Upstream } from './upstream.js';

export const PORTAL_CONFIGURATIONS = '/v1/billing_portal/configurations';
export const PORTAL_SESSIONS = '/v1/billing_portal/sessions';

/** A configuration can be widened in the Dashboard, so a check of it is trusted only this long. */
const TRUSTED_MS = MINUTE_MS;
/** The extra day allows for a caller whose clock runs ahead. */
const LONGEST_RECOVERY_MS = (LINK_LIFE_DAYS + 1) * DAY_MS;

type ExactForm = Record<string, (value: string) => boolean>;

const is = (wanted: unknown) => (value: string) => value === String(wanted);
const isId = (value: string): boolean => STRIPE_ID.test(value);

/** The only form that each path takes. Every parameter is required. */
const FORMS: Record<string, ExactForm | undefined> = {
  [PORTAL_CONFIGURATIONS]: {
    name: is(PORTAL_CONFIGURATION.name),
    'metadata[billonce]': is(PORTAL_CONFIGURATION.metadata.billonce),
    'features[payment_method_update][enabled]': is(true),
  },
  [PORTAL_SESSIONS]: {
    customer: isId,
    configuration: isId,
    'flow_data[type]': is('payment_method_update'),
    'after_expiration[type]': is('customer_login'),
    'after_expiration[customer_login][expires_at]': (seconds) =>
      /^\d+$/.test(seconds) && Number(seconds) * 1000 <= Date.now() + LONGEST_RECOVERY_MS,
  },
};

export function checkPortalForm(path: string, form: Form): void {
  const exact = FORMS[path];
  if (exact === undefined) return;
  const checks = Object.entries(exact);
  const matches = checks.every(([name, accepts]) => accepts(form.get(name) ?? ''));
  if (!matches || form.size !== checks.length) throw notOwnPortal();
}

/** Gives a check that Stripe itself shows a configuration to be billonce's. */
export function portalChecker(upstream: Upstream): (configuration: string) => Promise<void> {
  const trustedUntil = new Map<string, number>();
  return async (configuration) => {
    if (Date.now() < (trustedUntil.get(configuration) ?? 0)) return;
    const delivery = await upstream.read(`${PORTAL_CONFIGURATIONS}/${configuration}`);
    const answer = delivery.result === 'answered' ? delivery.answer : undefined;
    if (answer === undefined || answer.status === 429 || answer.status >= 500) {
      throw new ProxyRefusal('vault_unavailable', 'Stripe did not show the portal configuration.');
    }
    const body = parseBody(answer.body) ?? {};
    // No session can come of one that does not exist, which lets `doctor` try the key's permission.
    if (answer.status === 404 && body.error?.code === 'resource_missing') return;
    if (!isOwnPortal(body)) throw notOwnPortal();
    trustedUntil.set(configuration, Date.now() + TRUSTED_MS);
  };
}

function notOwnPortal(): ProxyRefusal {
  return new ProxyRefusal(
    'parameter_not_allowed',
    "The vault allows only billonce's own portal, which updates a payment method and nothing else.",
  );
}
