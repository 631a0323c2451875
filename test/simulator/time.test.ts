import { describe, expect, test } from 'vitest';
import { DAY_SECONDS, refusal, simulate } from './harness.js';

test('a key is forgotten after 24 hours, and then charges again', async () => {
  const { control, stripe } = await simulate();
  const params = { amount: 1000, currency: 'usd', customer: 'cus_a' };
  const chargeAfter = async (seconds: number) => {
    await control.advanceClock(seconds);
    await stripe.charges.create(params, { idempotencyKey: 'key' });
    return (await control.payments()).length;
  };
  expect(await chargeAfter(0)).toBe(1);
  expect(await chargeAfter(23 * 3600)).toBe(1);
  expect(await chargeAfter(3600)).toBe(2);
});

describe('a bank debit', () => {
  test.each([
    ['pm_usBankAccount_success', 'usd', 'succeeded', ['succeeded']],
    ['pm_usBankAccount_processing', 'usd', 'processing', ['pending']],
    ['pm_usBankAccount_accountClosed', 'usd', 'requires_payment_method', []],
    ['pm_sepaDebit_success_de', 'eur', 'succeeded', ['succeeded']],
    ['pm_sepaDebit_failed_de', 'eur', 'requires_payment_method', []],
  ])('from %s in %s is processing, then %s', async (method, currency, status, books) => {
    const { control, stripe, prepare } = await simulate(method);
    const intent = await prepare('cus_a', currency);
    expect((await intent.confirm()).status).toBe('processing');
    expect((await refusal(intent.confirm())).payment_intent?.status).toBe('processing');
    expect((await refusal(stripe.paymentIntents.cancel(intent.id))).statusCode).toBe(400);
    await control.advanceClock(4 * DAY_SECONDS);
    expect(await intent.status()).toBe(status);
    expect((await control.payments()).map((payment) => payment.status)).toEqual(books);
    expect(await control.declines({ customer: 'cus_a' })).toHaveLength(1 - books.length);
  });

  test('can be disputed after it succeeds, and then cannot be refunded', async () => {
    const { control, stripe, pay } = await simulate('pm_usBankAccount_dispute');
    await control.configure({ debitSeconds: 1000 });
    const { id: payment_intent } = await pay();
    await control.advanceClock(1000);
    expect(await control.payments()).toMatchObject([{ status: 'succeeded', disputed: false }]);
    await control.advanceClock(1000);
    expect((await stripe.disputes.list({ payment_intent })).data).toMatchObject([{ amount: 1000 }]);
    expect((await refusal(stripe.refunds.create({ payment_intent }))).code).toBe('charge_disputed');
  });
});

test.each([
  ['pm_card_pendingRefund', 'pending', 'succeeded', 1000],
  ['pm_card_refundFail', 'succeeded', 'failed', 0],
])('a refund to %s is %s, then %s', async (method, first, last, amountRefunded) => {
  const { control, stripe, pay } = await simulate(method);
  expect((await stripe.refunds.create({ payment_intent: (await pay()).id })).status).toBe(first);
  await control.advanceClock(3600);
  expect(await control.refunds()).toMatchObject([{ status: last, customer: 'cus_a' }]);
  expect(await control.payments()).toMatchObject([{ amountRefunded }]);
});

describe('after a decline', () => {
  test('the same card pays once funds arrive', async () => {
    const { control, prepare } = await simulate('pm_card_chargeDeclinedInsufficientFunds');
    const intent = await prepare();
    await refusal(intent.confirm());
    await control.setBehaviour('cus_a', 'pm_card_visa');
    const { payment_method: paymentMethod } = await intent.confirm();
    expect(await control.declines()).toMatchObject([{ paymentMethod }]);
  });

  test('the customer can authenticate and pay, once', async () => {
    const { control, prepare } = await simulate('pm_card_authenticationRequired');
    const intent = await prepare();
    await refusal(intent.confirm());
    expect(await control.payAsCustomer(intent.id)).toBe(true);
    expect(await control.payAsCustomer(intent.id)).toBe(false);
    expect(await control.paymentIntents()).toMatchObject([{ status: 'succeeded' }]);
    expect(await control.payments()).toHaveLength(1);
  });

  test('the eleventh try cancels the PaymentIntent', async () => {
    const intent = await (await simulate('pm_card_chargeCustomerFail')).prepare();
    for (let n = 0; n < 10; n++) expect((await refusal(intent.confirm())).statusCode).toBe(402);
    expect((await refusal(intent.confirm())).payment_intent?.status).toBe('canceled');
  });
});

describe('events', () => {
  test('tell the story in order, with each object as it was then', async () => {
    const { control, stripe, pay } = await simulate();
    const { id } = await pay();
    await stripe.refunds.create({ payment_intent: id, amount: 1 });
    await control.dispute(id);
    await control.setDefaultPaymentMethod('cus_a', null);
    const list = async (filter) => (await stripe.events.list(filter)).data.reverse();

    const all = await list({});
    expect(all.map(({ type }) => type)).toEqual([
      'payment_intent.created',
      'charge.succeeded',
      'payment_intent.succeeded',
      'refund.created',
      'charge.refunded',
      'charge.dispute.created',
      'charge.dispute.funds_withdrawn',
      'customer.updated',
    ]);
    expect(all[0].data.object).toMatchObject({ id, status: 'requires_payment_method' });
    expect(Object.keys(all[7].data.previous_attributes!)).toEqual(['invoice_settings']);
    expect(await list({ type: 'payment_intent.*' })).toEqual([all[0], all[2]]);
    const types = ['customer.updated', 'charge.refunded', 'charge.succeeded'];
    expect(await list({ types, limit: 2 })).toEqual([all[4], all[7]]);
    expect(await list({ types, limit: 2, ending_before: all[0].id })).toEqual([all[1], all[4]]);
    expect(await list({ types, starting_after: all[4].id })).toEqual([all[1]]);
  });

  test('are dated when they fell due, and are gone after 30 days', async () => {
    const { control, stripe, pay } = await simulate('pm_usBankAccount_success');
    await pay();
    const [early] = (await stripe.events.list()).data;
    await control.advanceClock(31 * DAY_SECONDS);
    const created = early.created + 4 * DAY_SECONDS;
    expect((await stripe.events.list()).data).toMatchObject([{ created }, { created }]);
    expect((await stripe.events.list({ created })).data).toHaveLength(2);
    expect((await stripe.events.list({ created: { gt: created } })).data).toEqual([]);
    expect((await stripe.events.list({ created: { lt: created } })).data).toEqual([]);
    const expired = await refusal(stripe.events.list({ ending_before: early.id }));
    expect(expired.code).toBe('resource_missing');
  });

  test('come twice and out of order when disordered', async () => {
    const { control, stripe, pay } = await simulate();
    await control.configure({ eventDisorder: true });
    const paid: string[] = [];
    while (paid.length < 5) paid.push((await pay()).id);
    await control.advanceClock(10);
    const { data } = await stripe.events.list({ type: 'payment_intent.succeeded' });
    const seen = data.reverse().map((event) => event.data.object['id']);
    expect(seen.toSorted()).toEqual([...paid, ...paid].sort());
    expect([...new Set(seen)]).not.toEqual(paid);
  });
});
