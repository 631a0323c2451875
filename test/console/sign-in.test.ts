import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';
import { describe, expect, onTestFinished, test } from 'vitest';
import { addUser, changeUser, removeUser } from '../../core/index.js';
import { readSettings } from '../../core/platform/settings.js';
import { DAY_MS } from '../support/clock.js';
import { startMailbox } from '../support/mailbox.js';
import { waitUntil } from '../support/wait.js';
import { checkPage, startRig } from './rig.js';

const ANA = 'ana@example.com';
const pathOf = (link) => link.slice(new URL(link).origin.length);
const isSignedIn = async (who) => (await who.get('/account')).status === 200;

async function startWithAna(options = {}) {
  const rig = await startRig(options);
  await addUser(ANA, { ...rig.asOwner, role: 'approver' });
  return { ...rig, newLink: async () => pathOf((await rig.linkFor(ANA)).url) };
}

describe('a link', () => {
  test("survives a mail scanner's visit, works once, and leads to the page that was wanted", async () => {
    const rig = await startWithAna();
    const link = await rig.newLink();
    const [scanner, ana] = [rig.stranger(), rig.stranger()];
    const scanned = await scanner.get(link);
    expect(await isSignedIn(scanner)).toBe(false);

    await (await ana.get('/audit?x=1')).follow();
    expect((await ana.submit(await ana.get(link), 'Sign in')).location).toBe('/audit?x=1');
    expect(await isSignedIn(ana)).toBe(true);
    expect((await scanner.submit(scanned, 'Sign in')).text).toContain('has been used');
    expect(await isSignedIn(scanner)).toBe(false);
  });

  test('cannot be posted by another browser, and leads to no other site', async () => {
    const rig = await startWithAna();
    const [maker, other] = [rig.stranger(), rig.stranger()];
    await other.get('/sign-in');
    expect((await other.submit(await maker.get(await rig.newLink()), 'Sign in')).status).toBe(403);
    for (const next of [
      '//example.com',
      '/\\example.com',
      'https://example.com',
      '/\t/example.com',
    ]) {
      const page = await maker.get(await rig.newLink());
      expect((await maker.submit(page, 'Sign in', { next })).location).toBe('/');
    }
  });

  test('is e-mailed to a user, with the same answer for anyone else', async () => {
    const mailbox = await startMailbox();
    onTestFinished(mailbox.close);
    const rig = await startWithAna({ env: mailbox.environment });
    const who = rig.stranger();
    const page = await who.get('/sign-in');
    for (const email of ['nobody@example.com', ANA]) {
      expect((await who.submit(page, 'E-mail me', { email })).location).toBe('/sign-in/sent');
    }
    await waitUntil(() => mailbox.messages.length > 0);
    expect(mailbox.messages.map(({ to }) => to)).toEqual([ANA]);
    await who.submit(await who.get(pathOf(mailbox.messages[0].link)), 'Sign in');
    expect(await isSignedIn(who)).toBe(true);
  });

  test('is throttled, whatever address the client claims', async () => {
    const who = (await startRig()).stranger();
    const statuses = [];
    for (let count = 0; count < 21; count++) {
      const headers = { 'x-forwarded-for': `192.0.2.${count}` };
      statuses.push((await who.post('/sign-in/link', { code: 'guess' }, headers)).status);
    }
    expect(statuses.indexOf(429)).toBe(20);
  });
});

test('a session follows its user’s role, and ends at sign-out, at removal and with time', async () => {
  const rig = await startRig();
  const [admin, operator, viewer] = [
    await rig.as('admin'),
    await rig.as('operator'),
    await rig.as('viewer'),
  ];
  await changeUser(admin.user.email, { ...rig.asOwner, role: 'viewer' });
  expect((await admin.get('/users')).status).toBe(403);

  await admin.submit(await admin.get('/account'), 'Sign out');
  await removeUser(operator.user.email, rig.asOwner);
  expect(await Promise.all([admin, operator, viewer].map(isSignedIn))).toEqual([
    false,
    false,
    true,
  ]);
  await rig.clock.advance(DAY_MS);
  expect(await isSignedIn(viewer)).toBe(false);
});

test('pages allow no inline code and no framing, and other hosts and origins are turned away', async () => {
  const who = await (await startRig()).as('admin');
  const { headers } = await who.get('/users');
  expect(headers['content-security-policy']).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  expect(headers['content-security-policy']).not.toContain('unsafe');
  expect(headers['cache-control']).toBe('no-store');

  expect((await who.get('/users', { host: 'rebound.example' })).status).toBe(421);
  const fields = { email: ANA, role: 'admin' };
  for (const origin of ['http://127.0.0.1:1', 'null']) {
    expect((await who.post('/users', fields, { origin })).status).toBe(403);
  }
  expect((await who.get('/users')).text).not.toContain(ANA);
  expect((await who.get('/%zz')).status).toBe(400);
  expect((await who.get('/users?after=%00')).status).toBe(400);
});

test('behind a TLS proxy, cookies are secure and each client is throttled apart', async () => {
  const rig = await startWithAna({
    consoleEnv: { BILLONCE_CONSOLE_URL: 'https://billing.example' },
  });
  const who = rig.stranger();
  const from = (client) => ({ 'x-forwarded-for': client });
  for (let count = 0; count < 20; count++) {
    await who.post('/sign-in/link', {}, from(`192.0.2.${count}, 198.51.100.1`));
  }
  expect((await who.post('/sign-in/link', {}, from('198.51.100.1'))).status).toBe(429);
  const { headers } = await who.submit(await who.get(await rig.newLink()), 'Sign in');
  expect(headers['set-cookie'][0]).toMatch(
    /^__Host-billonce-session=.*HttpOnly; Secure; SameSite=Lax/,
  );
  expect(headers['strict-transport-security']).toBeDefined();

  for (const BILLONCE_CONSOLE_URL of [
    'http://billing.example',
    'https://example.com/billing',
    'x',
  ]) {
    expect(() => readSettings({ BILLONCE_CONSOLE_URL })).toThrow('Fix these settings');
  }
});

test('OpenID Connect signs in a user whose address is verified, in the browser that began, and nobody else', async () => {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const mailbox = await startMailbox();
  onTestFinished(mailbox.close);
  const rig = await startWithAna({
    consoleEnv: {
      ...mailbox.environment,
      BILLONCE_OIDC_ISSUER: issuer,
      BILLONCE_OIDC_CLIENT_ID: 'billonce',
      BILLONCE_OIDC_CLIENT_SECRET: 'the secret of the client',
    },
  });
  const accounts = {
    ana: { email: ANA, email_verified: true },
    unverified: { email: ANA, email_verified: false },
    outsider: { email: 'outsider@example.com', email_verified: true },
  };
  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: 'billonce',
        client_secret: 'the secret of the client',
        redirect_uris: [`${rig.url}/sign-in/callback`],
      },
    ],
    claims: { email: ['email', 'email_verified'] },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
  });
  let accountId;
  const answer = provider.callback();
  server.on('request', async (request, response) => {
    if (!request.url.startsWith('/interaction/')) return answer(request, response);
    const grant = new provider.Grant({ accountId, clientId: 'billonce' });
    grant.addOIDCScope('openid email');
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  });

  async function signInAs(account) {
    accountId = account;
    const page = await rig.stranger().page();
    await page.goto('/audit');
    await page.getByRole('link', { name: 'Sign in with your work account' }).click();
    await page.waitForURL(/callback|audit$/);
    return page.locator('main').innerText();
  }
  expect(await signInAs('unverified')).toContain('not verified');
  expect(await signInAs('outsider')).toContain('not that of a user');
  expect(await signInAs('ana')).toContain(`through ${issuer}`);

  // Ana's own callback, taken to a browser that began another sign-in.
  const [began, other] = [rig.stranger(), rig.stranger()];
  await other.get('/sign-in/provider');
  const page = await rig.stranger().page();
  await page.goto((await began.get('/sign-in/provider')).location);
  const callback = pathOf(page.url());
  expect((await other.get(callback)).text).toContain('did not finish');
  expect(await isSignedIn(other)).toBe(false);
  await began.get(callback);
  expect(await isSignedIn(began)).toBe(true);

  await checkPage(page, 'sign-in-failed');
  await page.getByLabel('Your e-mail address').fill('nobody@example.com');
  await page.getByRole('button', { name: 'E-mail me a link' }).click();
  await page.waitForURL('/sign-in/sent');
  await checkPage(page, 'sign-in-sent');
});
