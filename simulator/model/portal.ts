import { randomBytes } from 'node:crypto';
import type { Account } from './account.js';
import { activeCustomer, attach, createMethod, updateCustomer } from './customers.js';
import { invalid } from './errors.js';
import type { PaymentMethod, PortalSession } from './records.js';
import type { Behaviour } from './test-methods.js';

export const PORTAL_PATH = '/p/session/';

const UNOPENED_SECONDS = 5 * 60;
const IDLE_SECONDS = 3600;

type Terms = Pick<PortalSession, 'customer' | 'configuration' | 'flow' | 'recovery'>;

export function createSession(account: Account, terms: Terms): PortalSession {
  const created = account.clock.nowSeconds;
  return account.portalSessions.put({
    ...terms,
    object: 'billing_portal.session',
    id: account.portalSessions.nextId(),
    created,
    url: `${account.url}${PORTAL_PATH}test_${randomBytes(24).toString('hex')}`,
    expiresAt: created + UNOPENED_SECONDS,
  });
}

export function findSession(account: Account, url: string): PortalSession | undefined {
  const [session] = account.portalSessions.slice(['url', url]);
  return session && !account.customers.get(session.customer).deleted ? session : undefined;
}

/** Each visit keeps a session alive for another hour. False if it has expired. */
export function visit(account: Account, session: PortalSession): boolean {
  const now = account.clock.nowSeconds;
  if (now >= session.expiresAt) return false;
  account.portalSessions.put({ ...session, expiresAt: now + IDLE_SECONDS });
  return true;
}

export function isRecoverable(account: Account, { recovery }: PortalSession): boolean {
  return recovery !== null && account.clock.nowSeconds < (recovery.until ?? Infinity);
}

/** Stripe promises that the configuration carries over, and not the flow, so the flow is dropped. */
export function recover(account: Account, session: PortalSession, email: string): PortalSession {
  if (!isRecoverable(account, session)) throw invalid('This link has expired.');
  const known = activeCustomer(account, session.customer).email;
  if (known?.toLowerCase() !== email.trim().toLowerCase()) {
    throw invalid('That is not the e-mail address of this customer.');
  }
  return createSession(account, { ...session, flow: null });
}

/** The customer is present, so a card that asks to be set up is authenticated as it is saved. */
export function saveCard(
  account: Account,
  session: PortalSession,
  card: Behaviour,
  fingerprint?: string,
): PaymentMethod {
  const { active, features } = account.portalConfigurations.get(session.configuration);
  if (!active || !features.includes('payment_method_update')) {
    throw invalid('Payment methods cannot be changed here.');
  }
  const isSetUp = card.needsAuthentication === 'until_set_up';
  const behaviour = isSetUp ? { ...card, needsAuthentication: 'on_session' as const } : card;
  const customer = activeCustomer(account, session.customer);
  const entered = createMethod(account, behaviour, null, { fingerprint });
  const method = attach(account, entered, customer.id);
  updateCustomer(account, { ...customer, defaultPaymentMethod: method.id });
  return method;
}
