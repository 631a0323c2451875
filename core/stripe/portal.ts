import { PORTAL_CONFIGURATION, isOwnPortal } from '../../vault/protocol.js';
import { type Answer, valueOf } from './answer.js';
import { type Gateway, retryRead } from './gateway.js';
import { singleUseKey } from './idempotency-key.js';

/** Each gateway's configuration, so that a link costs one call and concurrent links make one. */
const configurations = new WeakMap<Gateway, Promise<string>>();

/** A session at which the customer can only change their payment method. Its URL is a credential. */
export async function createPortalSession(
  gateway: Gateway,
  customer: string,
  recoverableUntil: Date,
): Promise<Answer<{ url: string }>> {
  const create = async (): Promise<Answer<{ url: string }>> => {
    const configuration = await portalConfiguration(gateway);
    return gateway.write('reader', singleUseKey('link'), (stripe, options) =>
      stripe.billingPortal.sessions.create(
        {
          customer,
          configuration,
          flow_data: { type: 'payment_method_update' },
          after_expiration: {
            type: 'customer_login',
            customer_login: { expires_at: Math.floor(recoverableUntil.getTime() / 1000) },
          },
        },
        options,
      ),
    );
  };
  const first = await create();
  if (first.kind !== 'refused' && first.kind !== 'rejected') return first;
  // The configuration may have been edited or deactivated since it was found.
  configurations.delete(gateway);
  return create();
}

/** The id of billonce's configuration, which is made if the account has none that is unedited. */
function portalConfiguration(gateway: Gateway): Promise<string> {
  const known = configurations.get(gateway);
  if (known) return known;
  const found = findOrCreate(gateway);
  configurations.set(gateway, found);
  found.catch(() => configurations.delete(gateway));
  return found;
}

async function findOrCreate(gateway: Gateway): Promise<string> {
  const pages = gateway.pages((stripe, paging) =>
    stripe.billingPortal.configurations.list({ active: true, ...paging }),
  );
  for await (const page of pages) {
    const own = page.find(isOwnPortal);
    if (own) return own.id;
  }
  const key = singleUseKey('portal');
  const created = await retryRead(async () =>
    valueOf(
      await gateway.write('reader', key, (stripe, options) =>
        stripe.billingPortal.configurations.create(PORTAL_CONFIGURATION, options),
      ),
    ),
  );
  return created.id;
}
