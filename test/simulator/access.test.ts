import { expect, test } from 'vitest';
import { waitUntil } from '../support/wait.js';
import { clientFor, refusal, simulate } from './harness.js';

const BILL = 'amount=1000&currency=usd';

test('takes secret and restricted keys, as Bearer or Basic, until told to reject them', async () => {
  const { url, control, stripe, post } = await simulate(undefined, { accountId: 'acct_given' });
  expect((await stripe.accounts.retrieveCurrent()).id).toBe('acct_given');
  expect(await stripe.customers.create()).toMatchObject({ livemode: false });
  expect(await clientFor(url, 'rk_live_x').customers.create()).toMatchObject({ livemode: true });
  const status = async (authorization) =>
    (await post('/v1/customers', '', { authorization })).status;
  expect(await status(`Basic ${btoa('sk_test_x:')}`)).toBe(200);
  expect(await status('Bearer vk_test_x')).toBe(401);
  expect(await status('')).toBe(401);
  await control.configure({ rejectKeys: true });
  expect(await status('Bearer sk_test_x')).toBe(401);
});

test("one simulator's objects do not exist in another", async () => {
  const [one, other] = [await simulate(), await simulate()];
  await other.pay();
  const error = await refusal(other.stripe.paymentIntents.retrieve((await one.pay()).id));
  expect(error.statusCode).toBe(404);
});

test("merges a POST's query with its body, which wins, and refuses JSON", async () => {
  const { post } = await simulate();
  const merged = await post('/v1/payment_intents?amount=5000&customer=cus_a', BILL);
  expect(await merged.json()).toMatchObject({ amount: 1000, customer: 'cus_a' });
  const json = await post('/v1/customers', '{}', { 'content-type': 'application/json' });
  expect(json.status).toBe(400);
});

test.each([
  [{ globalPerSecond: 0.001 }, 'global-rate', 429],
  [{ endpointPerSecond: 0.001 }, 'endpoint-rate', 200],
  [{ concurrency: 1 }, 'global-concurrency', 429],
  [{ endpointConcurrency: 1 }, 'endpoint-concurrency', 200],
])('%o refuses a second request as %s', async (limits, reason, otherEndpointStatus) => {
  const { control, post } = await simulate(undefined, { limits });
  await control.addFault({ kind: 'hold' });
  const first = post('/v1/payment_intents', BILL);
  await waitUntil(control.heldCount);

  const send = () => post('/v1/payment_intents', BILL, { 'idempotency-key': 'key' });
  const second = await send();
  expect([second.status, second.headers.get('stripe-rate-limited-reason')]).toEqual([429, reason]);
  expect((await post('/v1/customers', '')).status).toBe(otherEndpointStatus);

  await control.releaseHeld();
  await first;
  if (reason.endsWith('rate')) await control.configure({ limits: 'none' });
  expect((await send()).status).toBe(200);
});

test('a spent rate limit recovers', async () => {
  const { control, post } = await simulate(undefined, { limits: { endpointPerSecond: 2 } });
  const status = async () => (await post('/v1/customers', '')).status;
  while ((await status()) !== 429);
  await waitUntil(async () => (await status()) === 200);
  expect((await control.stats()).rateLimited).toBeGreaterThan(0);
});
