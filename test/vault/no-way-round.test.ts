import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { Client } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { encodeForm, parseForm } from '../../vault/form.js';
import { STRIPE_KEY, billFor, caller, startRig } from './rig.js';

const PAYMENT =
  'amount=1000&currency=usd&customer=cus_0&payment_method=pm_card_visa&confirm=true&off_session=true';

interface Variation {
  method?: string;
  path?: string;
  body?: string;
  headers?: Record<string, string | undefined>;
}

const withParameter = (extra: string): Variation => ({ body: `${PAYMENT}&${extra}` });
const withAmount = (amount: string): Variation => ({ body: PAYMENT.replace('1000', amount) });

/** Each differs in one way from a payment that the vault lets through. */
const refused: Record<string, Variation[]> = {
  request_malformed: [
    { path: '/v1/payment_intents?amount=999999' },
    { path: '/v1/payment_intents?' },
    ...['amount=9', '%61mount=9', 'amount[=9', '[amount]=9', '+amount=9'].map(withParameter),
    ...['description=%ff', 'description=%', 'description=é', 'metadata[a%00]=1'].map(withParameter),
    ...['1e3', '10.00', '-1000', '0', '01000', '', '1000;amount=9', '1'.repeat(13)].map(withAmount),
    { body: PAYMENT.replace('confirm=true', 'confirm=1') },
    { body: PAYMENT.replace('cus_0', 'cus_0%20') },
    { body: PAYMENT.replace('cus_0', 'cus_0%00') },
    { body: PAYMENT.replace('currency=usd&', '') },
    { headers: { 'content-type': 'application/json' }, body: '{"amount":1000}' },
    { headers: { 'content-type': 'multipart/form-data; boundary=x' } },
    { headers: { 'content-type': 'application/x-www-form-urlencoded; charset=utf-16' } },
    { headers: { 'content-type': undefined } },
    { headers: { 'idempotency-key': 'k'.repeat(256) } },
    { path: '/v1/refunds', body: 'payment_intent=pi_1&charge=ch_1' },
  ],
  parameter_not_allowed: [
    ...[
      'transfer_data[destination]=acct_1',
      'application_fee_amount=500',
      'on_behalf_of=acct_1',
      'customer_account=acct_1',
      'capture_method=manual',
      'payment_method_data[type]=card',
      'amount[0]=9',
      'key=sk_test_other',
    ].map(withParameter),
    { path: '/v1/charges', body: 'amount=1000&currency=usd&destination[account]=acct_1' },
    { path: '/v1/refunds', body: 'payment_intent=pi_1&reverse_transfer=true' },
    ...['amount=9', 'currency=jpy', 'customer=cus_1'].map((body) => ({
      path: '/v1/payment_intents/pi_1',
      body,
    })),
    { method: 'GET', path: '/v1/charges?key=sk_test_other', body: '' },
  ],
  endpoint_not_allowed: [
    ...[
      '/v1/payment_intents/',
      '//v1/payment_intents',
      '/v1//payment_intents',
      '/V1/payment_intents',
      '/v1/charges/../payouts',
      '/v1/payment_intents/..%2fpayouts',
      '/v1/payment_intents/../confirm',
      '/v1/payment%5fintents',
      '/v1/payment_intents;x',
      '/stripe/stripe/v1/payment_intents',
      '/v1/payment_intents/pi_1/capture',
      '/v1/transfers',
      '/v2/payments/off_session_payments',
    ].map((path) => ({ path })),
    { method: 'PUT' },
    { method: 'DELETE', path: '/v1/payment_intents/pi_1' },
    { method: 'GET', path: '/v1/payment_intents/search', body: '' },
    { method: 'GET', path: '/v1/payment_intents/pi_1/confirm', body: '' },
  ],
  header_not_allowed: [
    { headers: { 'stripe-account': 'acct_1' } },
    { headers: { 'stripe-context': 'acct_1' } },
    { headers: { 'stripe-version': '2026-12-16.endive; some_beta=v1' } },
    { headers: { 'x-http-method-override': 'DELETE' } },
    { headers: { 'content-encoding': 'gzip' } },
  ],
  idempotency_key_required: [
    { headers: { 'idempotency-key': undefined } },
    { headers: { 'idempotency-key': 'stripe-node-retry-1234' } },
  ],
  key_invalid: [
    { headers: { authorization: undefined } },
    { headers: { authorization: `Bearer ${STRIPE_KEY}` } },
  ],
  payment_intent_not_priced: [{ path: '/v1/payment_intents/pi_1/confirm', body: '' }],
  body_too_large: [withParameter(`description=${'x'.repeat(65_536)}`)],
};

test('whatever the vault cannot meter is refused, audited, and never reaches Stripe', async () => {
  const rig = await startRig();
  const key = await rig.mint();
  // Unlike fetch, this client sends a path as it is written.
  const client = new Client(rig.vault.url);
  onTestFinished(() => client.close());
  async function send({ method = 'POST', path, body = PAYMENT, headers }: Variation) {
    const answer = await client.request({
      method,
      path: path ?? '/v1/payment_intents',
      body,
      headers: {
        authorization: `Bearer ${key.vault_key}`,
        'content-type': 'application/x-www-form-urlencoded',
        'idempotency-key': 'invoice-1',
        ...headers,
      },
    });
    await answer.body.dump();
    return answer;
  }

  for (const [code, variations] of Object.entries(refused)) {
    for (const variation of variations) {
      const { headers } = await send(variation);
      expect(headers, JSON.stringify(variation).slice(0, 200)).toMatchObject({
        'billonce-refusal': code,
        'stripe-should-retry': 'false',
      });
    }
  }
  expect(await rig.stripe.requests()).toEqual([]);
  const audit = await rig.admin.listAudit({ only: 'refused', limit: 1000 });
  expect(audit.data).toHaveLength(Object.values(refused).flat().length);
  expect((await send({})).statusCode).toBe(200);
});

test('a key can be told to refuse idempotency keys that look random', async () => {
  const rig = await startRig();
  const key = await rig.mint({ daily_usd_cap: 100, refuse_random_idempotency_keys: true });
  expect((await key.charge(crypto.randomUUID(), 'cus_0')).outcome).toBe('idempotency_key_required');
  expect((await key.charge('invoice-1', 'cus_0')).outcome).toBe(200);
});

test('a PaymentIntent made elsewhere must still match the grant', async () => {
  const rig = await startRig();
  const key = await rig.grant([billFor(0)]);
  const { id } = (await caller(rig.stripeUrl, STRIPE_KEY).create(billFor(0, 9000))).body;
  expect((await key.confirm(id)).outcome).toBe('payment_intent_not_priced');
  await key.get(`/v1/payment_intents/${id}`);
  expect((await key.confirm(id)).outcome).toBe('not_in_grant');
});

test('a form means the same after it is written again, and to another parser', () => {
  const value = fc.string({ unit: 'grapheme' });
  const name = value.filter((key) => /^[^[\]\p{Cc}]+$/u.test(key)).map((key) => `metadata[${key}]`);
  fc.assert(
    fc.property(fc.dictionary(name, value), (entries) => {
      const written = encodeForm(parseForm(new URLSearchParams(entries).toString()));
      expect(Object.fromEntries(new URLSearchParams(written))).toEqual({ ...entries });
    }),
    { seed: 1 },
  );
  expect(encodeForm(parseForm('expand[]=a&expand[]=b'))).toBe('expand[0]=a&expand[1]=b');
});

/** For answers that the simulator does not give. */
async function stripeThatAnswers(status: number, body: object) {
  const received: { headers: object; body: string }[] = [];
  const server = createServer(async (request, response) => {
    received.push({ headers: request.headers, body: await text(request) });
    const headers = { 'request-id': 'req_1', 'stripe-rate-limited-reason': 'x', 'set-cookie': 'a' };
    response.writeHead(status, headers).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const stripeApiBase = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { rig: await startRig({ stripeApiBase }), received };
}

test("only known headers pass either way, and Stripe's 401 does not give away its key", async () => {
  const message = 'Invalid API Key provided: sk_test_****************This';
  const { rig, received } = await stripeThatAnswers(401, { error: { message } });
  const key = await rig.mint();
  const answer = await key.send('GET', '/v1/charges', undefined, { cookie: 'a' });

  expect(received[0]?.headers).toMatchObject({ authorization: `Bearer ${STRIPE_KEY}` });
  expect(received[0]?.headers).not.toHaveProperty('cookie');
  expect(answer.outcome).toBe(401);
  expect(answer.body.error.message).toBe('Invalid API Key provided: sk_test_[redacted]');
  expect(answer.headers.get('request-id')).toBe('req_1');
  expect(answer.headers.get('stripe-rate-limited-reason')).toBe('x');
  expect(answer.headers.has('set-cookie')).toBe(false);
});

test('a PaymentIntent that pays another account is not confirmed', async () => {
  const { rig } = await stripeThatAnswers(200, {
    ...{ object: 'payment_intent', id: 'pi_1', amount: 1000, currency: 'usd', customer: 'cus_0' },
    status: 'requires_confirmation',
    transfer_data: { destination: 'acct_1' },
  });
  const key = await rig.mint();
  await key.get('/v1/payment_intents/pi_1');
  expect((await key.confirm('pi_1')).outcome).toBe('parameter_not_allowed');
});

test('a key that may not read its account is known by its fingerprint', async () => {
  const { rig } = await stripeThatAnswers(403, { error: {} });
  const { account, key_fingerprint } = await rig.worker.info();
  expect(account).toBe(`key:${key_fingerprint}`);
});
