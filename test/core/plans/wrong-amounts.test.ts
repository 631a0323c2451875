import { expect, test } from 'vitest';
import { FEBRUARY, refusal, row, rowsOf, startPlanning } from './rig.js';

test('the amount that the plan shows is the amount that Stripe takes', async () => {
  const rig = await startPlanning();
  const plan = await rig.bill([
    row('cus_0', '500', { currency: 'JPY' }),
    row('cus_1', '500', { currency: 'ISK' }),
    row('cus_2', '19.99'),
  ]);
  expect(plan.toCharge.totals).toEqual({ jpy: 500, isk: 50_000, usd: 1999 });
  expect(await rig.charged()).toEqual(['cus_0 500 jpy', 'cus_1 50000 isk', 'cus_2 1999 usd']);
});

test('a decimal comma does not cut an amount short', async () => {
  const rig = await startPlanning();
  await rig.bill([row('cus_0', '19.234,56', { currency: 'eur' })]);
  expect(await rig.charged()).toEqual(['cus_0 1923456 eur']);
});

test('an amount that could be charged wrongly is refused, never rounded or guessed', async () => {
  const rig = await startPlanning();
  for (const [amount, currency, cause] of [
    ['500.50', 'jpy', 'fraction'],
    ['5000', 'ugx', 'UGX'],
    ['98.9009', 'usd', 'fraction'],
    ['2.675', 'usd', /fraction|--number-format/],
    ['1,234', 'usd', '--number-format'],
  ]) {
    expect(await refusal(rig.plan([row('cus_0', amount, { currency })]))).toMatch(cause);
  }
  expect(await rig.stored()).toEqual({});
});

test('after a correction, the new amount is the one charged', async () => {
  const rig = await startPlanning();
  await rig.approve(await rig.plan([row('cus_0', '30.00')]));
  await rig.bill([row('cus_0', '25.00')]);
  expect(await rig.charged()).toEqual(['cus_0 2500 usd']);
});

test("a year's fees in one month stop before any charge", async () => {
  const rig = await startPlanning();
  await rig.bill(rowsOf(3, '9.95'));
  expect(await refusal(rig.bill(rowsOf(3, '119.40'), { period: FEBRUARY }))).toContain('12 times');
  expect(await rig.charged()).toHaveLength(3);
});
