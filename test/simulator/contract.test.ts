// Only Stripe's public API is used here. With an sk_test_ key in STRIPE_CONTRACT_TEST_KEY these
// tests run against that sandbox instead, and show whether Stripe agrees with the simulator.
import { randomUUID } from 'node:crypto';
import Stripe from 'stripe';
import { beforeAll, describe, expect, test } from 'vitest';
import { startSimulator } from '../../simulator/server.js';
import { clientFor, refusal } from './harness.js';

const sandboxKey = process.env.STRIPE_CONTRACT_TEST_KEY;
const bill = { amount: 1000, currency: 'usd' };
let stripe: Stripe;

beforeAll(async () => {
  if (sandboxKey) {
    if (!sandboxKey.startsWith('sk_test_')) {
      throw new Error('STRIPE_CONTRACT_TEST_KEY must be a sandbox key, starting with sk_test_.');
    }
    stripe = new Stripe(sandboxKey);
    return;
  }
  const simulator = await startSimulator();
  stripe = clientFor(simulator.url);
  return simulator.close;
});

async function customerWith(testId = 'pm_card_visa') {
  const { id: customer } = await stripe.customers.create();
  const { id: payment_method } = await stripe.paymentMethods.attach(testId, { customer });
  return { customer, payment_method };
}

async function prepare(testId?: string) {
  const { customer, payment_method } = await customerWith(testId);
  const { id } = await stripe.paymentIntents.create({ ...bill, customer, metadata: { bill: 'b' } });
  const confirm = (idempotencyKey?: string) =>
    stripe.paymentIntents.confirm(id, { payment_method, off_session: true }, { idempotencyKey });
  return { id, customer, payment_method, confirm };
}

describe('customers', () => {
  test('keep a default payment method until it is detached', async () => {
    const { customer, payment_method } = await customerWith();
    const invoice_settings = { default_payment_method: payment_method };
    await stripe.customers.update(customer, { invoice_settings });
    const expand = ['invoice_settings.default_payment_method'];
    expect(await stripe.customers.retrieve(customer, { expand })).toMatchObject({
      invoice_settings: { default_payment_method: { id: payment_method, type: 'card', customer } },
    });
    expect((await stripe.paymentMethods.list({ customer, type: 'card' })).data).toHaveLength(1);

    await stripe.paymentMethods.detach(payment_method);
    expect(await stripe.customers.retrieve(customer)).toMatchObject({
      invoice_settings: { default_payment_method: null },
    });
    expect((await stripe.customers.listPaymentMethods(customer)).data).toEqual([]);
  });

  test('have no default after a card is attached, and twice the same card has one fingerprint', async () => {
    const { customer, payment_method } = await customerWith();
    const again = await stripe.paymentMethods.attach('pm_card_visa', { customer });
    expect(await stripe.customers.retrieve(customer)).toMatchObject({
      invoice_settings: { default_payment_method: null },
    });
    const { data } = await stripe.customers.listPaymentMethods(customer);
    expect(data.map(({ id }) => id)).toEqual([again.id, payment_method]);
    expect((await stripe.paymentMethods.retrieve(payment_method)).card).toMatchObject({
      brand: 'visa',
      fingerprint: again.card!.fingerprint!,
    });
    const other = await stripe.paymentMethods.attach('pm_card_mastercard', { customer });
    expect(other.card?.brand).toBe('mastercard');
    expect(other.card?.fingerprint).not.toBe(again.card?.fingerprint);
  });

  test("can change a card's expiry under the same id", async () => {
    const { payment_method: id } = await customerWith();
    const card = { exp_year: new Date().getFullYear() + 9 };
    expect(await stripe.paymentMethods.update(id, { card })).toMatchObject({ id, card });
  });

  test('cannot pay with a detached method, and the error has no code and no parameter', async () => {
    const { payment_method, confirm } = await prepare();
    await stripe.paymentMethods.detach(payment_method);
    const { statusCode, code, param } = await refusal(confirm());
    expect([statusCode, code, param]).toEqual([400, undefined, undefined]);
  });

  test('can be charged with no PaymentIntent', async () => {
    const { id: customer } = await stripe.customers.create({ source: 'tok_visa' });
    await stripe.charges.create({ ...bill, customer });
    expect((await stripe.paymentIntents.list({ customer })).data).toEqual([]);
    expect((await stripe.charges.list({ customer })).data).toMatchObject([
      { ...bill, paid: true, payment_intent: null },
    ]);
  });

  test('are listed by e-mail until deleted, and then read as deleted', async () => {
    const email = `${randomUUID()}@example.com`;
    const { id } = await stripe.customers.create({ email });
    expect((await stripe.customers.list({ email })).data).toMatchObject([{ id }]);
    await stripe.customers.del(id);
    expect((await stripe.customers.list({ email })).data).toEqual([]);
    expect(await stripe.customers.retrieve(id)).toMatchObject({ id, deleted: true });
    expect(await refusal(stripe.paymentIntents.create({ ...bill, customer: id }))).toMatchObject({
      statusCode: 400,
      code: 'resource_missing',
    });
  });

  test('are a 404 when unknown', async () => {
    const error = await refusal(stripe.customers.retrieve('cus_nobody'));
    expect(error).toMatchObject({ statusCode: 404, code: 'resource_missing' });
  });

  test('cannot save a card that always declines', async () => {
    const error = await refusal(customerWith('pm_card_visa_chargeDeclinedLostCard'));
    expect(error).toMatchObject({ statusCode: 402, decline_code: 'lost_card' });
  });

  test('are charged on their default source when no method is named', async () => {
    const { id: customer, default_source } = await stripe.customers.create({ source: 'tok_visa' });
    const charge = await stripe.charges.create({ ...bill, customer });
    expect(charge).toMatchObject({ status: 'succeeded', payment_method: default_source });
    const offSession = { ...bill, customer, confirm: true, off_session: true };
    expect((await stripe.paymentIntents.create(offSession)).status).toBe('succeeded');
  });
});

describe('a PaymentIntent', () => {
  test('succeeds once, and a second confirm says that it has', async () => {
    const { id, customer, confirm } = await prepare();
    expect(await confirm()).toMatchObject({ status: 'succeeded', amount_received: 1000 });
    expect(await refusal(confirm())).toMatchObject({
      statusCode: 400,
      code: 'payment_intent_unexpected_state',
      payment_intent: { status: 'succeeded' },
    });
    expect((await stripe.charges.list({ customer })).data).toHaveLength(1);
    expect(await stripe.paymentIntents.retrieve(id, { expand: ['latest_charge'] })).toMatchObject({
      latest_charge: { payment_intent: id, paid: true, metadata: { bill: 'b' } },
    });
  });

  test('never picks the default payment method by itself', async () => {
    const { id, customer, payment_method } = await prepare();
    const invoice_settings = { default_payment_method: payment_method };
    await stripe.customers.update(customer, { invoice_settings });
    const error = await refusal(stripe.paymentIntents.confirm(id, { off_session: true }));
    expect(error.statusCode).toBe(400);
  });

  test("refuses another customer's payment method", async () => {
    const { id } = await prepare();
    const { payment_method } = await customerWith();
    const confirm = stripe.paymentIntents.confirm(id, { payment_method, off_session: true });
    expect(await refusal(confirm)).toMatchObject({ statusCode: 400, param: 'payment_method' });
  });

  test.each([
    ['pm_card_chargeDeclined', 'card_declined', 'generic_decline', 'try_again_later'],
    ['pm_card_visa_chargeDeclinedLostCard', 'card_declined', 'lost_card', 'do_not_try_again'],
    ['pm_card_chargeDeclinedExpiredCard', 'expired_card', 'expired_card', 'confirm_card_data'],
  ])('is declined by %s', async (payment_method, code, decline_code, advice_code) => {
    const params = { ...bill, payment_method, confirm: true, off_session: true };
    expect(await refusal(stripe.paymentIntents.create(params))).toMatchObject({
      type: 'StripeCardError',
      raw: { code, decline_code, advice_code },
      payment_intent: {
        status: 'requires_payment_method',
        payment_method: null,
        last_payment_error: { decline_code },
      },
    });
  });

  test('can be confirmed again after a decline, with a charge for each try', async () => {
    const { id, customer, confirm } = await prepare('pm_card_chargeCustomerFail');
    await refusal(confirm());
    const card = await stripe.paymentMethods.attach('pm_card_visa', { customer });
    await stripe.paymentIntents.confirm(id, { payment_method: card.id, off_session: true });
    const { data } = await stripe.charges.list({ payment_intent: id });
    expect(data.map(({ status }) => status)).toEqual(['succeeded', 'failed']);
  });

  test('that needs authentication is declined off-session, and waits on-session', async () => {
    const { id, payment_method, confirm } = await prepare('pm_card_authenticationRequired');
    expect(await refusal(confirm())).toMatchObject({
      statusCode: 402,
      decline_code: 'authentication_required',
    });
    const onSession = { payment_method, return_url: 'https://example.com' };
    expect((await stripe.paymentIntents.confirm(id, onSession)).status).toBe('requires_action');
  });

  test('cannot be paid once cancelled, nor cancelled or repriced once paid', async () => {
    const cancelled = await prepare();
    await stripe.paymentIntents.cancel(cancelled.id, { cancellation_reason: 'abandoned' });
    expect((await refusal(cancelled.confirm())).payment_intent?.status).toBe('canceled');

    const paid = await prepare();
    await stripe.paymentIntents.update(paid.id, { amount: 700 });
    expect((await paid.confirm()).amount_received).toBe(700);
    const code = 'payment_intent_unexpected_state';
    expect((await refusal(stripe.paymentIntents.cancel(paid.id))).code).toBe(code);
    expect((await refusal(stripe.paymentIntents.update(paid.id, { amount: 900 }))).code).toBe(code);
    const updated = await stripe.paymentIntents.update(paid.id, { metadata: { bill: '', 0: 'x' } });
    expect(updated.metadata).toEqual({ 0: 'x' });
  });

  const manyKeys = Object.fromEntries(Array.from({ length: 51 }, (_, n) => [`key${n}`, 'v']));
  test.each([
    ['too small an amount', { amount: 49 }, { code: 'amount_too_small' }],
    ['too large an amount', { amount: 10 ** 13 }, { code: 'amount_too_large' }],
    ['a fraction', { amount: 49.99 }, { code: 'parameter_invalid_integer' }],
    ['no amount', { amount: undefined }, { code: 'parameter_missing' }],
    ['an unknown currency', { currency: 'abc' }, { param: 'currency' }],
    ['an unknown parameter', { colour: 'red' }, { code: 'parameter_unknown', param: 'colour' }],
    ['payment_method_types', { payment_method_types: ['card'] }, {}],
    ['off_session without confirm', { off_session: true }, {}],
    ['no return_url on-session', { confirm: true, payment_method: 'pm_card_visa' }, {}],
    ['a long description', { description: 'x'.repeat(1001) }, {}],
    ['a long suffix', { statement_descriptor_suffix: 'x'.repeat(23) }, {}],
    ['a long metadata key', { metadata: { ['k'.repeat(41)]: 'v' } }, {}],
    ['a long metadata value', { metadata: { k: 'v'.repeat(501) } }, {}],
    ['51 metadata keys', { metadata: manyKeys }, {}],
  ])('is refused with %s', async (_, change, expected) => {
    const error = await refusal(stripe.paymentIntents.create({ ...bill, ...change }));
    expect(error).toMatchObject({ statusCode: 400, ...expected });
  });
});

describe('an idempotency key', () => {
  test('replays the first answer as it was then', async () => {
    const options = { idempotencyKey: randomUUID() };
    const first = await stripe.paymentIntents.create(bill, options);
    await stripe.paymentIntents.cancel(first.id);
    const again = await stripe.paymentIntents.create({ currency: 'usd', amount: 1000 }, options);
    expect(again).toEqual(first);
    expect(first.lastResponse.headers['idempotent-replayed']).toBeUndefined();
    expect(again.lastResponse.headers).toMatchObject({
      'idempotent-replayed': 'true',
      'idempotency-key': options.idempotencyKey,
      'original-request': first.lastResponse.requestId,
    });
  });

  test('replays a decline without trying the card again', async () => {
    const { customer, confirm } = await prepare('pm_card_chargeCustomerFail');
    const key = randomUUID();
    await refusal(confirm(key));
    expect((await refusal(confirm(key))).headers?.['idempotent-replayed']).toBe('true');
    expect((await stripe.charges.list({ customer })).data).toHaveLength(1);
  });

  test('is refused with other parameters, on another endpoint, or when too long', async () => {
    const options = { idempotencyKey: randomUUID() };
    const { id } = await stripe.paymentIntents.create(bill, options);
    for (const misuse of [
      () => stripe.paymentIntents.create({ ...bill, amount: 2000 }, options),
      () => stripe.paymentIntents.update(id, bill, options),
      () => stripe.paymentIntents.create(bill, { idempotencyKey: 'k'.repeat(256) }),
    ]) {
      expect((await refusal(misuse())).type).toBe('StripeIdempotencyError');
    }
  });

  test('forgets a validation error, but remembers an amount that was too small', async () => {
    const options = { idempotencyKey: randomUUID() };
    const create = (change) =>
      refusal(stripe.paymentIntents.create({ ...bill, ...change }, options));
    expect((await create({ colour: 'red' })).code).toBe('parameter_unknown');
    expect((await create({ amount: 1 })).code).toBe('amount_too_small');
    expect((await create({})).type).toBe('StripeIdempotencyError');
  });
});

test('refunds go up to the amount paid, and no further', async () => {
  const { id: payment_intent, confirm } = await prepare();
  const charge = (await confirm()).latest_charge as string;
  await stripe.refunds.create({ payment_intent, amount: 300 });
  const tooMuch = await refusal(stripe.refunds.create({ payment_intent, amount: 701 }));
  expect(tooMuch.statusCode).toBe(400);
  expect((await stripe.refunds.create({ charge })).amount).toBe(700);
  expect((await refusal(stripe.refunds.create({ charge }))).code).toBe('charge_already_refunded');
  for (const filter of [{ payment_intent }, { charge }]) {
    expect((await stripe.refunds.list(filter)).data).toMatchObject([
      { amount: 700 },
      { amount: 300 },
    ]);
  }
  expect(await stripe.charges.retrieve(charge)).toMatchObject({ refunded: true });
});

test('lists are newest first, and page in both directions', async () => {
  const { id: customer } = await stripe.customers.create();
  const ids: string[] = [];
  while (ids.length < 5)
    ids.unshift((await stripe.paymentIntents.create({ ...bill, customer })).id);
  const page = async (cursor) => {
    const { data, has_more } = await stripe.paymentIntents.list({ customer, limit: 2, ...cursor });
    return [data.map(({ id }) => id), has_more];
  };
  expect(await page({})).toEqual([ids.slice(0, 2), true]);
  expect(await page({ starting_after: ids[2] })).toEqual([ids.slice(3), false]);
  expect(await page({ ending_before: ids[4] })).toEqual([ids.slice(2, 4), true]);
  expect(await page({ ending_before: ids[2] })).toEqual([ids.slice(0, 2), false]);
  expect(await refusal(page({ starting_after: 'pi_nothing' }))).toMatchObject({
    statusCode: 400,
    code: 'resource_missing',
  });
});
