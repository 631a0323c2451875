import type Stripe from 'stripe';
import { expect, test } from 'vitest';
import { DAY_SECONDS, refusal, simulate } from './harness.js';

/** Oldest first. */
async function listed(stripe: Stripe, params: Stripe.BalanceTransactionListParams = {}) {
  const list = stripe.balanceTransactions.list({ limit: 2, ...params });
  return (await list.autoPagingToArray({ limit: 100 })).reverse();
}

async function movements(stripe: Stripe, params?: Stripe.BalanceTransactionListParams) {
  return (await listed(stripe, params)).map((row) => [row.reporting_category, row.amount, row.fee]);
}

async function funds(stripe: Stripe, currency = 'usd') {
  const { available, pending } = await stripe.balance.retrieve();
  return [available, pending].map((all) => all.find((each) => each.currency === currency)?.amount);
}

test('a payment is pending, less its fee and the tax on it, and then available', async () => {
  const { control, stripe, pay } = await simulate();
  await control.configure({ pricing: { taxBasisPoints: 2000 } });
  const { id } = await pay();

  const [row] = await listed(stripe, { expand: ['data.source'] });
  expect(row).toMatchObject({
    amount: 1000,
    fee: 71,
    net: 929,
    fee_details: [
      { type: 'stripe_fee', amount: 59 },
      { type: 'tax', amount: 12 },
    ],
    exchange_rate: null,
    status: 'pending',
    source: { object: 'charge', payment_intent: id, balance_transaction: row.id },
  });
  expect(await funds(stripe)).toEqual([0, 929]);

  await control.advanceClock(2 * DAY_SECONDS);
  expect((await stripe.balanceTransactions.retrieve(row.id)).status).toBe('available');
  expect(await funds(stripe)).toEqual([929, 0]);
});

test('yen convert between minor units, each time at the rate of the day', async () => {
  const { control, stripe, pay } = await simulate();
  const rate = (rate: number) =>
    control.configure({ pricing: { conversions: { jpy: { to: 'usd', rate } } } });
  await rate(0.64);
  const { id } = await pay('cus_a', 'jpy');
  await pay('cus_a', 'eur');
  await rate(0.7);
  await stripe.refunds.create({ payment_intent: id });

  expect(await listed(stripe, { currency: 'usd' })).toMatchObject([
    { amount: 640, exchange_rate: 0.64 },
    { amount: -700, exchange_rate: 0.7, fee: 0 },
  ]);
  expect(await funds(stripe, 'eur')).toEqual([0, 941]);
});

test('a failed refund, a won dispute and a failed debit each come back in a new transaction', async () => {
  const { control, stripe, pay } = await simulate('pm_card_refundFail');
  await control.addCustomers([{ id: 'cus_b', paymentMethod: 'pm_usBankAccount_noAccount' }]);
  const { id } = await pay();
  await stripe.refunds.create({ payment_intent: id, amount: 300 });
  await pay('cus_b');
  await control.advanceClock(7 * DAY_SECONDS);
  await control.dispute(id);
  await control.closeDispute(id, 'won');

  expect(await movements(stripe)).toEqual([
    ['charge', 1000, 59],
    ['refund', -300, 0],
    ['charge', 1000, 8],
    ['refund_failure', 300, 0],
    ['charge_failure', -1000, 392],
    ['dispute', -1000, 1500],
    ['dispute_reversal', 1000, 0],
  ]);
  expect(await funds(stripe)).toEqual([941 - 400 - 1500, 0]);
  expect((await control.statement()).usd.closing).toBe(941 - 400 - 1500);
});

test('a late transaction appears behind newer ones, and only then counts', async () => {
  const { control, stripe, pay } = await simulate();
  await control.configure({ lateSeconds: 3600 });
  const charge = (await pay()).latest_charge as string;
  await control.configure({ lateSeconds: 0 });
  await control.advanceClock(60);
  await control.addActivity({ amountMinor: -200 });

  expect(await movements(stripe)).toEqual([['fee', -200, 0]]);
  expect((await stripe.charges.retrieve(charge)).balance_transaction).toBeNull();
  expect(await funds(stripe)).toEqual([-200, 0]);

  await control.advanceClock(3600);
  const [late, fee] = await listed(stripe);
  expect(late.created).toBeLessThan(fee.created);
  expect((await stripe.charges.retrieve(charge)).balance_transaction).toBe(late.id);
  expect(await funds(stripe)).toEqual([-200, 941]);
});

test('a filter pages in both directions past what it leaves out', async () => {
  const { control, stripe } = await simulate();
  for (const amountMinor of [100, 200, 300, 400]) {
    await control.chargeElsewhere({ amountMinor, currency: 'eur' });
    await control.chargeElsewhere({ amountMinor, count: 4 });
  }
  const rows = await listed(stripe, { currency: 'eur' });
  expect(rows.map(({ amount }) => amount)).toEqual([100, 200, 300, 400]);

  const query = { currency: 'eur', limit: 2, ending_before: rows[0].id };
  const newer = await stripe.balanceTransactions.list(query);
  expect(newer).toMatchObject({ data: [{ amount: 300 }, { amount: 200 }], has_more: true });
});

test('an automatic payout lists its contents once it is reconciled, and can fail after it is paid', async () => {
  const { control, stripe, pay } = await simulate();
  await pay();
  await control.advanceClock(2 * DAY_SECONDS);
  await pay();
  const manual = await control.payOutManually(41);
  const [payout] = await control.payOut();

  expect(await stripe.payouts.retrieve(payout)).toMatchObject({
    amount: 900,
    automatic: true,
    status: 'pending',
    reconciliation_status: 'in_progress',
  });
  expect(await movements(stripe, { payout })).toEqual([]);
  expect((await refusal(listed(stripe, { payout: manual }))).statusCode).toBe(400);

  await control.advanceClock(2 * DAY_SECONDS);
  expect((await stripe.payouts.list({ status: 'paid' })).data).toMatchObject([
    { id: payout, reconciliation_status: 'completed' },
    { id: manual, reconciliation_status: 'not_applicable' },
  ]);
  expect(await movements(stripe, { payout })).toEqual([
    ['charge', 1000, 59],
    ['payout', -41, 0],
    ['payout', -900, 0],
  ]);

  await control.failPayout(payout);
  expect((await stripe.payouts.retrieve(payout)).status).toBe('failed');
  expect(await movements(stripe, { source: payout })).toEqual([
    ['payout', -900, 0],
    ['payout_reversal', 900, 0],
  ]);
  const [next] = await control.payOut();
  expect((await stripe.payouts.retrieve(next)).amount).toBe(900 + 941);
  expect(await funds(stripe)).toEqual([0, 0]);
});
