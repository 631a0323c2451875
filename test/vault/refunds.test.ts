import { expect, test } from 'vitest';
import { waitUntil } from '../support/wait.js';
import { billFor, startRig } from './rig.js';

async function paidAndRefundable(method?: string) {
  const rig = await startRig();
  const { id } = await (await rig.grant([billFor(0)])).pay(billFor(0), method);
  const entry = { ...billFor(0, 400), key: 'refund0', payment_intent: id };
  const key = await rig.grant([entry], 'refunds:monthly:2027-01');
  const refund = (idempotencyKey: string, changes = {}) =>
    key.post('/v1/refunds', idempotencyKey, {
      payment_intent: id,
      amount: 400,
      'metadata[billonce_refund_key]': 'refund0',
      ...changes,
    });
  const list = (more = '') => key.get(`/v1/refunds?payment_intent=${id}&limit=100${more}`);
  return { rig, key, id, refund, list };
}

test('a refunds grant makes each refund once, and no other', async () => {
  const { rig, key, id, refund } = await paidAndRefundable();
  const others = [
    { amount: 401 },
    { payment_intent: 'pi_other' },
    { 'metadata[billonce_refund_key]': 'other' },
  ];
  for (const other of others) expect((await refund('x', other)).outcome).toBe('not_in_grant');
  const whole = { payment_intent: id, 'metadata[billonce_refund_key]': 'refund0' };
  expect((await key.post('/v1/refunds', 'whole', whole)).outcome).toBe('not_in_grant');
  expect((await key.create(billFor(0))).outcome).toBe('endpoint_not_allowed');

  expect((await refund('first')).outcome).toBe(200);
  expect((await refund('first')).outcome).toBe(200);
  expect((await refund('second')).outcome).toBe('duplicate_payment');
  await rig.passHours(25);
  expect((await refund('first')).outcome).toBe('duplicate_payment');
  expect(await rig.stripe.refunds()).toMatchObject([{ amount: 400 }]);
  expect((await key.standings())[0]?.payment).toEqual({ payment_intent: id, state: 'spent' });
});

test('an unknown refund may be sent anew only after a complete list shows none', async () => {
  const { rig, refund, list } = await paidAndRefundable();
  await rig.stripe.addFault({ kind: 'error_before' });
  expect((await refund('first')).outcome).toBe(500);
  await list('&created[gt]=0');
  expect((await refund('second')).outcome).toBe('duplicate_payment');

  await list();
  expect((await refund('second')).outcome).toBe(200);
  expect((await refund('first')).outcome).toBe('duplicate_payment');
  expect(await rig.stripe.refunds()).toHaveLength(1);
});

test('a list that shows the unknown refund settles it', async () => {
  const { rig, key, refund, list } = await paidAndRefundable();
  await rig.stripe.addFault({ kind: 'error_after' });
  await refund('first');
  await list();
  expect((await refund('second')).outcome).toBe('duplicate_payment');
  expect(await key.spent()).toBe(400);
});

test('a list proves nothing about a refund that was in flight, or sent after it', async () => {
  const { rig, refund, list } = await paidAndRefundable();
  await rig.stripe.addFault({ kind: 'hold_reply' });
  const earlyList = list();
  await waitUntil(() => rig.stripe.heldCount());
  await rig.stripe.addFault({ kind: 'error_after' });
  await refund('first');
  await rig.stripe.releaseHeld();
  expect((await earlyList).body.data).toEqual([]);
  expect((await refund('second')).outcome).toBe('duplicate_payment');

  const again = await paidAndRefundable();
  await again.rig.stripe.addFault({ kind: 'hold' });
  const inFlight = again.refund('first');
  await waitUntil(() => again.rig.stripe.heldCount());
  await again.list();
  expect((await again.refund('second')).outcome).toBe('duplicate_payment');
  await again.rig.stripe.releaseHeld();
  expect((await inFlight).outcome).toBe(200);
});

test('a refund that fails later frees its entry', async () => {
  const { rig, key, refund, list } = await paidAndRefundable('pm_card_refundFail');
  await refund('first');
  await rig.stripe.advanceClock(10 * 86_400);
  expect((await list()).body.data).toMatchObject([{ status: 'failed' }]);
  expect(await key.spent()).toBe(0);
  expect((await refund('second')).outcome).toBe(200);
});

test('a plain key meters refunds by the payment, whether named by charge or PaymentIntent', async () => {
  const rig = await startRig();
  const key = await rig.mint({ lifetime_caps: { usd: 1900 } });
  const { id, latest_charge: charge } = (await key.charge('pay', 'cus_0')).body;
  const refund = async (name: string, form: Record<string, unknown>) =>
    (await key.post('/v1/refunds', name, form)).outcome;

  expect(await refund('all', { payment_intent: id })).toBe('spend_cap_exceeded');
  expect(await refund('part', { payment_intent: id, amount: 300 })).toBe(200);
  expect(await refund('alias', { charge, amount: 300 })).toBe('payment_intent_not_priced');
  await key.get('/v1/charges');
  expect(await refund('alias', { charge, amount: 300 })).toBe('duplicate_payment');
  expect(await key.spent()).toBe(1300);
});
