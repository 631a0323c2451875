import { describe, expect, test } from 'vitest';
import { billKey } from '../../../core/domain/bill-key.js';
import { DAY_MS } from '../../support/clock.js';
import {
  FEBRUARY,
  JANUARY,
  firstReason,
  invoice,
  printed,
  refusal,
  row,
  startPlanning,
  stuck,
} from './rig.js';

const next = { period: FEBRUARY };

describe("an amount far above the customer's last", () => {
  const january = [row('cus_0', '20.00'), row('cus_1', '20.00'), row('cus_2', '1.00')];
  const february = [row('cus_0', '100.00'), row('cus_1', '99.99'), row('cus_2', '40.00')];
  const steady = row('cus_3', '900.00');

  test('is held from five times, unless the rise is small, and the others go', async () => {
    const rig = await startPlanning();
    await rig.bill([...january, steady]);
    const lifted = await rig.plan([...february, steady], { ...next, allowLargeAmounts: true });
    expect(stuck(lifted)).toEqual({});

    const plan = await rig.bill([...february, steady], next);
    expect(stuck(plan)).toEqual({ large_amount: ['cus_0'] });
    expect(printed(plan)).toMatch(/5 times .* 2024-01\n.*release.*--allow-large-amounts/);
    expect(await rig.charged()).toHaveLength(7);
    expect(await rig.charged()).not.toContain('cus_0 10000 usd');
  });

  test('stays held when the file is run again, and stays free once released', async () => {
    const rig = await startPlanning();
    await rig.bill([...january, steady]);
    await rig.approve(await rig.plan(february, next));
    const again = await rig.approve(await rig.plan(february, next));
    expect([again.effects, stuck(again)]).toEqual([{ unchanged: 3 }, { large_amount: ['cus_0'] }]);

    await rig.setStatus('cus_0', 'pending', FEBRUARY);
    const released = await rig.plan(february, next);
    expect(released.counts).toEqual({ pending: 3 });
    expect((await rig.billsOf(released))[0].status).toBe('pending');
  });
});

describe('an invoice that is on another bill', () => {
  test('is held while that bill is paid or being collected, whoever it is for', async () => {
    const rig = await startPlanning(10);
    await rig.bill([invoice('cus_0', '10.00', 'PAID'), invoice('cus_4', '10.00', 'SETTLED')]);
    await rig.approve(
      await rig.plan([invoice('cus_1', '10.00', 'OPEN'), invoice('cus_2', '10.00', 'FAILED')]),
    );
    await rig.setStatus('cus_2', 'failed');
    const rows = [
      invoice('cus_0', '11.00', 'PAID'),
      invoice('cus_0', '1.00', 'NEW'),
      invoice('cus_3', '11.00', 'OPEN'),
      invoice('cus_2', '10.00', 'FAILED'),
      invoice('cus_4', '0.00', 'SETTLED'),
      invoice('cus_4', '11.00', 'NEWER'),
    ];
    const plan = await rig.plan(rows, { series: 'extra' });
    expect(stuck(plan)).toEqual({ reused_reference: ['cus_0'], other_customer: ['cus_3'] });
    expect(firstReason(plan)).toMatch(/PAID \(10.00 USD, paid\) is already billed for 2024-01/);
    expect(plan.toCharge).toEqual({ bills: 3, totals: { usd: 100 + 1000 + 1100 } });
    const lifted = await rig.plan(rows, { series: 'extra', allowReusedReferences: true });
    expect(stuck(lifted)).toEqual({ other_customer: ['cus_3'] });
  });

  test("passes, with the flag, where each customer's invoices are numbered separately", async () => {
    const rig = await startPlanning();
    const flag = { allowReusedReferences: true };
    await rig.bill([invoice('cus_0', '10.00', '1'), invoice('cus_1', '10.00', '1')], flag);
    const rows = [invoice('cus_0', '10.00', '2'), invoice('cus_2', '10.00', '1')];
    expect((await rig.plan(rows, { ...next, ...flag })).counts).toEqual({ pending: 2 });
  });

  test("is found for rows that match by e-mail, and is never the bill's own", async () => {
    const rig = await startPlanning([{ id: 'cus_a', email: 'a@example.com' }]);
    await rig.approve(await rig.plan([invoice('A@example.com', '10.00', 'X')]));
    const corrected = [invoice('A@example.com', '12.00', 'X')];
    expect((await rig.plan(corrected)).counts).toEqual({ pending: 1 });
    expect(stuck(await rig.plan(corrected, next))).toEqual({ reused_reference: ['A@example.com'] });
  });
});

test('an e-mail that now matches another customer is held until a person accepts it', async () => {
  const rig = await startPlanning([{ id: 'cus_old', email: 'a@example.com' }]);
  await rig.bill([row('a@example.com', '10.00')]);
  await rig.stripe.addCustomers([
    { id: 'cus_old', email: 'moved@example.com' },
    { id: 'cus_new', email: 'a@example.com' },
  ]);
  const rows = [row('A@Example.com', '10.00')];
  const held = { changed_match: ['A@Example.com'] };
  // Neither a plan that was never approved nor one that was held vouches for the new match.
  expect(stuck(await rig.plan(rows, { ...next, allowChangedMatches: true }))).toEqual({});
  expect(firstReason(await rig.bill(rows, next))).toMatch(/cus_new, but matched cus_old/);
  expect(stuck(await rig.bill(rows, next))).toEqual(held);
  expect(stuck(await rig.bill(rows))).toEqual(held);
  expect(await rig.charged()).toEqual(['cus_old 1000 usd']);

  await rig.setStatus('cus_new', 'pending', JANUARY);
  expect(stuck(await rig.plan([row('a@example.com', '11.00')], { period: '2024-03' }))).toEqual({});
});

describe('a customer who has just paid the same amount', () => {
  test('is held under another series, for 20 days', async () => {
    const rig = await startPlanning();
    await rig.bill([row('cus_2', '10.00')], { daysAgo: 2 });
    await rig.bill([row('cus_0', '10.00'), row('cus_1', '10.00')], { daysAgo: 19 });
    await rig.approve(await rig.plan([row('cus_3', '10.00')]));
    const rows = ['10.00', '10.01', '10.00', '10.00'].map((sum, n) => row(`cus_${n}`, sum));
    const extra = { series: 'extra' };
    expect(stuck(await rig.plan(rows, extra))).toEqual({ look_alike: ['cus_0', 'cus_3'] });
    expect(stuck(await rig.plan(rows, { ...extra, allowLookAlikes: true }))).toEqual({});
  });

  test("is held in the series' next period only until half a period has passed", async () => {
    const rig = await startPlanning();
    const rows = [row('cus_0', '10.00')];
    await rig.bill(rows, { daysAgo: 14 });
    expect(stuck(await rig.plan(rows, next))).toEqual({ look_alike: ['cus_0'] });
    await rig.clock.advance(DAY_MS);
    expect(stuck(await rig.plan(rows, next))).toEqual({});
  });

  test('is not held if both name their invoices', async () => {
    const rig = await startPlanning();
    await rig.bill([invoice('cus_0', '10.00', 'A')], { daysAgo: 0 });
    expect(stuck(await rig.plan([invoice('cus_0', '10.00', 'B')], next))).toEqual({});
  });

  test('refuses the source if most of its customers have', async () => {
    const rig = await startPlanning(6);
    const rows = (...sums) => sums.map((sum, n) => row(`cus_${n}`, sum));
    await rig.bill(rows('10', '10', '10', '10', '10'), { daysAgo: 0 });
    const mistyped = { series: 'montly' };
    expect(await refusal(rig.plan(rows('10', '10', '10', '11', '11'), mistyped))).toMatch(
      /billed already, for 2024-01 \(series monthly\). For 3 of its 5 rows.*\nThe series montly is new.*\nThe period is old/,
    );
    expect((await rig.plan(rows('10', '10', '10', '11', '11', '11'), mistyped)).counts.held).toBe(
      3,
    );
  });

  test("is held if Stripe alone knows of it, unless it is this very bill's payment", async () => {
    const rig = await startPlanning();
    const pay = (customer, metadata = {}) =>
      rig.outside.paymentIntents.create({
        customer,
        amount: 1000,
        currency: 'usd',
        payment_method: 'pm_card_visa',
        confirm: true,
        off_session: true,
        metadata,
      });
    const keyed = (customer, period) =>
      pay(customer, {
        billonce_key: billKey({ series: 'monthly', period }, customer),
        billonce_series: 'monthly',
        billonce_period: period,
      });
    const { id } = await pay('cus_0');
    await keyed('cus_1', FEBRUARY);
    await keyed('cus_2', JANUARY);
    await rig.outside.refunds.create({ payment_intent: (await pay('cus_3')).id });

    const plan = await rig.plan([0, 1, 2, 3].map((n) => row(`cus_${n}`, '10.00')));
    expect(stuck(plan)).toEqual({ look_alike: ['cus_0', 'cus_1'] });
    expect(firstReason(plan)).toMatch(new RegExp(`paid the same amount .*${id}`));
    expect(plan.effects).toEqual({ new: 3, found: 1 });
  });
});

test('lifting one guard leaves the others on, and a reason gives every finding', async () => {
  const rig = await startPlanning();
  const rows = [invoice('cus_0', '10.00', 'A')];
  await rig.bill(rows, { daysAgo: 0 });
  expect(stuck(await rig.plan(rows, next))).toEqual({ reused_reference: ['cus_0'] });
  const plan = await rig.plan(rows, { ...next, allowReusedReferences: true });
  expect(stuck(plan)).toEqual({ look_alike: ['cus_0'] });

  const large = [...rows, invoice('cus_0', '90.00', 'B')];
  const both = await rig.plan(large, {
    ...next,
    allowReusedReferences: true,
    allowLargeTotal: true,
  });
  expect(firstReason(both)).toMatch(/paid the same amount .*; the amount is 10 times/);
});

test.each([
  ['the same amount', row('cus_0', '10.00'), 'pending'],
  ['the same invoice', invoice('cus_0', '20.00', 'A'), 'pending'],
  ['the same invoice for another customer', invoice('cus_1', '20.00', 'A'), 'pending'],
  ['the same invoice on a held bill', invoice('cus_0', '20.00', 'A'), 'held'],
])('approval refuses what planning would now hold: %s', async (_, later, status) => {
  const rig = await startPlanning();
  const first = await rig.plan([invoice('cus_0', '10.00', 'A')]);
  const second = await rig.plan([later], { series: 'other' });
  await rig.approve(first);
  await rig.query('UPDATE billonce.bills SET status = $1::text', status);

  await expect(rig.approve(second)).rejects.toThrow(`billed elsewhere for ${later.customer}`);

  const again = await rig.approve(await rig.plan([later], { series: 'other' }));
  expect(again.counts).toEqual({ held: 1 });
});

test("a first period is compared with the customer's recent payments in Stripe", async () => {
  const rig = await startPlanning();
  const terms = {
    currency: 'usd',
    payment_method: 'pm_card_visa',
    confirm: true,
    off_session: true,
  };
  for (const customer of ['cus_0', 'cus_1']) {
    await rig.outside.paymentIntents.create({ customer, amount: 4999, ...terms });
  }
  await rig.clock.advance(30 * DAY_MS);
  const plan = await rig.plan([row('cus_0', '4999'), row('cus_1', '49.99'), row('cus_2', '4999')]);
  expect(stuck(plan)).toEqual({ large_amount: ['cus_0'] });
});
