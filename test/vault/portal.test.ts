import { expect, test } from 'vitest';
import { Gateway } from '../../core/stripe/gateway.js';
import { createPortalSession } from '../../core/stripe/portal.js';
import { PORTAL_CONFIGURATION } from '../../vault/protocol.js';
import { STRIPE_KEY, inDays, sdk, startRig } from './rig.js';

const CONFIGURATIONS = '/v1/billing_portal/configurations';
const SESSIONS = '/v1/billing_portal/sessions';
const EXPIRES_AT = 'after_expiration[customer_login][expires_at]';

const OWN = {
  name: PORTAL_CONFIGURATION.name,
  'metadata[billonce]': 'portal',
  'features[payment_method_update][enabled]': true,
};
const secondsIn = (days: number) => Math.floor(Date.parse(inDays(days)) / 1000);
const session = (configuration: string) => ({
  customer: 'cus_0',
  configuration,
  'flow_data[type]': 'payment_method_update',
  'after_expiration[type]': 'customer_login',
  [EXPIRES_AT]: secondsIn(30),
});
const without = (form: object, name: string) =>
  Object.fromEntries(Object.entries(form).filter(([each]) => each !== name));

test("only billonce's own configuration and flow reach Stripe", async () => {
  const rig = await startRig();
  const reader = await rig.reader();
  const dashboard = sdk(rig.stripeUrl, STRIPE_KEY).billingPortal.configurations;
  const own = (await reader.post(CONFIGURATIONS, 'own', OWN)).body.id;
  const { features } = PORTAL_CONFIGURATION;
  const someoneElses = await dashboard.create({ features });
  const wider = await dashboard.create({
    ...PORTAL_CONFIGURATION,
    features: { ...features, subscription_cancel: { enabled: true } },
  });

  const refused: [string, object][] = [
    [CONFIGURATIONS, { ...OWN, 'features[invoice_history][enabled]': true }],
    [CONFIGURATIONS, { ...OWN, 'login_page[enabled]': true }],
    [SESSIONS, session(someoneElses.id)],
    [SESSIONS, session(wider.id)],
    [SESSIONS, { ...session(own), 'flow_data[type]': 'subscription_cancel' }],
    [SESSIONS, { ...session(own), 'flow_data[after_completion][type]': 'redirect' }],
    [SESSIONS, { ...session(own), [EXPIRES_AT]: secondsIn(365) }],
    ...Object.keys(session(own)).map((name) => [SESSIONS, without(session(own), name)]),
  ];
  for (const [path, form] of refused) {
    const { outcome } = await reader.post(path, 'refused', form);
    expect(outcome, JSON.stringify(form)).toBe('parameter_not_allowed');
  }
  const edit = await reader.post(`${CONFIGURATIONS}/${own}`, 'edit', OWN);
  expect(edit.outcome).toBe('endpoint_not_allowed');
  expect(await rig.stripe.requests({ operation: 'billing_portal.sessions.create' })).toEqual([]);

  expect((await reader.post(SESSIONS, 'link', session(own))).outcome).toBe(200);
  const [audited] = (await rig.admin.listAudit({ limit: 1 })).data;
  expect(audited).toMatchObject({ endpoint: `POST ${SESSIONS}`, customer: 'cus_0' });
});

test("a reader's key that an earlier release stored makes links", async () => {
  const rig = await startRig();
  const reader = await rig.reader();
  await rig.database.query(`UPDATE billonce_vault.keys SET allowed_endpoints = '{GET /v1/events}'`);
  expect((await reader.post(CONFIGURATIONS, 'own', OWN)).outcome).toBe(200);
});

test('links share one configuration, which is replaced once it is deactivated', async () => {
  const rig = await startRig();
  const dashboard = sdk(rig.stripeUrl, STRIPE_KEY).billingPortal.configurations;
  const [first, second] = [0, 1].map(() => new Gateway(rig.worker, rig.vault.url, 5000));
  const linkBy = async (gateway: Gateway) =>
    (await createPortalSession(gateway, 'cus_0', new Date(inDays(1)))).kind;

  expect(await Promise.all([first, first, first].map(linkBy))).toEqual(['ok', 'ok', 'ok']);
  expect(await linkBy(second)).toBe('ok');
  const { data } = await dashboard.list();
  expect(data).toHaveLength(1);

  await dashboard.update(data[0].id, { active: false });
  expect(await linkBy(first)).toBe('ok');
  expect((await dashboard.list({ active: true })).data).toHaveLength(1);
  await Promise.all([first.close(), second.close()]);
});
