import { expect, test } from 'vitest';
import { connectToSimulator } from '../../simulator/control.js';
import { waitUntil } from '../support/wait.js';
import { refusal, simulate } from './harness.js';

const CONFIRM = 'payment_intents.confirm';
const CHARGE = 'amount=1000&currency=usd&customer=cus_a';

test.each([
  // The fault, its status, the payments made, and the status of a resend under the same key.
  ['drop_request', 'reset', 0, 200],
  ['drop_reply', 'reset', 1, 200],
  ['error_before', 500, 0, 500],
  ['error_after', 500, 1, 500],
  ['unavailable', 503, 0, 200],
  ['html_error', 502, 1, 200],
  ['empty_json_error', 502, 1, 200],
  ['rate_limit', 429, 0, 200],
  ['lock_timeout', 429, 0, 200],
  ['invalid_request', 400, 0, 400],
] as const)('%s gives %s after %i payments, then %i', async (kind, status, paid, resent) => {
  const { control, post } = await simulate();
  const send = () =>
    post('/v1/charges', CHARGE, { 'idempotency-key': 'key' }).then(
      (response) => response.status,
      () => 'reset',
    );
  await control.addFault({ kind, operation: 'charges.create' });
  expect(await send()).toBe(status);
  expect(await control.payments()).toHaveLength(paid);
  expect(await send()).toBe(resent);
  expect(await control.payments()).toHaveLength(resent === 200 ? 1 : paid);
  expect((await control.stats()).faultsByKind).toEqual({ [kind]: 1 });
});

test("the SDK's own resend after a lost reply is a replay", async () => {
  const { control, pay } = await simulate();
  await control.addFault({ kind: 'drop_reply', operation: CONFIRM });
  expect((await pay()).status).toBe('succeeded');
  expect(await control.requests({ operation: CONFIRM, customer: 'cus_a' })).toMatchObject([
    { status: null, replayed: false },
    { status: 200, replayed: true },
  ]);
  expect((await control.stats()).replays).toBe(1);
});

test.each([
  ['left alone', 1],
  ['paid meanwhile', 1],
  ['cancelled meanwhile', 0],
])('a 500 that is completed later, when %s, makes %i payments', async (meanwhile, payments) => {
  const { control, stripe, prepare } = await simulate();
  const intent = await prepare();
  await control.addFault({ kind: 'error_completed_later', delayMs: 3_600_000 });
  expect((await refusal(intent.confirm('key'))).headers?.['stripe-should-retry']).toBe('false');
  expect(await control.payments()).toEqual([]);
  if (meanwhile === 'paid meanwhile') await intent.confirm('another key');
  if (meanwhile === 'cancelled meanwhile') await stripe.paymentIntents.cancel(intent.id);
  await control.advanceClock(3600);
  expect(await control.payments()).toHaveLength(payments);
  expect((await refusal(intent.confirm('key'))).statusCode).toBe(500);
});

test('a held request does nothing until released, and its resend overtakes it', async () => {
  const { control, prepare } = await simulate();
  const intent = await prepare();
  await control.addFault({ kind: 'hold' });
  const held = intent.confirm('key');
  await waitUntil(control.heldCount);
  expect(await control.payments()).toEqual([]);
  await intent.confirm('key');
  await control.releaseHeld();
  expect((await held).lastResponse.headers['idempotent-replayed']).toBe('true');
  expect(await control.payments()).toHaveLength(1);
});

test.each(['hold_reply', 'slow_reply'] as const)('%s pays and keeps the key busy', async (kind) => {
  const { control, post, prepare } = await simulate();
  await control.addFault({ kind, delayMs: 600_000 });
  post('/v1/charges', CHARGE, { 'idempotency-key': 'key' }).catch(() => undefined);
  await waitUntil(async () => (await control.payments()).length);
  const busy = await post('/v1/charges', CHARGE, { 'idempotency-key': 'key' });
  expect([busy.status, (await busy.json()).error.code]).toEqual([409, 'idempotency_key_in_use']);
  expect((await (await prepare()).confirm('another key')).status).toBe('succeeded');
});

test('clearing faults disarms them and releases what is held', async () => {
  const { control, pay } = await simulate();
  await control.addFault({ kind: 'hold_reply', operation: CONFIRM, times: 5 });
  const held = pay();
  await waitUntil(control.heldCount);
  await control.clearFaults();
  await Promise.all([held, pay()]);
  expect(await control.payments()).toHaveLength(2);
});

test('a fault strikes only its customer, as many times as asked', async () => {
  const { control, pay } = await simulate();
  await control.addCustomers([{ id: 'cus_b' }]);
  await control.addFault({ kind: 'unavailable', operation: CONFIRM, customer: 'cus_b', times: 2 });
  for (const customer of ['cus_a', 'cus_b', 'cus_b', 'cus_b']) await pay(customer).catch(() => {});
  const statuses = (await control.requests({ operation: CONFIRM })).map(({ status }) => status);
  expect(statuses).toEqual([200, 503, 503, 200]);
});

test('a seed repeats its faults and its customers', async () => {
  async function statuses(seed: number) {
    const { control, post } = await simulate(undefined, { seed });
    await control.generateCustomers({ count: 40, mix: { pm_card_chargeDeclined: 0.5 } });
    await control.addFault({ kind: 'unavailable', probability: 0.3 });
    for (let n = 0; n < 40; n++) await post('/v1/charges', CHARGE.replace('cus_a', `cus_${n}`));
    return (await control.requests()).map(({ status }) => status);
  }
  const first = await statuses(7);
  expect(new Set(first)).toEqual(new Set([200, 402, 503]));
  expect(await statuses(7)).toEqual(first);
  expect(await statuses(8)).not.toEqual(first);
});

test('control works over HTTP, and refuses what is misspelt', async () => {
  const { url, control, pay } = await simulate();
  const remote = connectToSimulator(url);
  await pay();
  await pay();
  expect(await remote.payments(undefined)).toEqual(await control.payments());
  expect(await remote.payments({ offset: 1, limit: 5 })).toHaveLength(1);
  await expect(remote.addFault({ kind: 'hold', operation: 'confirm' })).rejects.toThrow(
    /operation/,
  );
  await expect(remote.setBehaviour('cus_a', 'pm_nonsense')).rejects.toThrow(/not a test payment/);
});
