import { expect, test } from 'vitest';
import { nextStepLines } from '../../../scripts/output/plan.js';
import { keepListsWhole } from '../../support/lists.js';
import { STRIPE_KEY } from '../../support/services.js';
import { invoice, printed, row, rowsOf, startPlanning, stuck } from './rig.js';

const cardUntil = (monthsOn) => {
  const now = new Date();
  const last = new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + monthsOn));
  return { expires: { year: last.getUTCFullYear(), month: last.getUTCMonth() + 1 } };
};
const LONG_EXPIRED = { expires: { year: 2020, month: 3 } };

test('the plan lists expired cards that it would try, and customers with no method', async () => {
  const rig = await startPlanning([
    { id: 'cus_good' },
    { id: 'cus_last_month', paymentMethod: cardUntil(-1) },
    { id: 'cus_this_month', paymentMethod: cardUntil(0) },
    { id: 'cus_sole', paymentMethod: null, attached: [LONG_EXPIRED] },
    { id: 'cus_named', paymentMethod: LONG_EXPIRED, attached: [{ id: 'pm_named' }] },
    { id: 'cus_paid', paymentMethod: LONG_EXPIRED },
    { id: 'cus_none', paymentMethod: null },
  ]);
  const owing = (name, more) =>
    invoice(`cus_${name}`, '10.00', name, { payment_method: '', ...more });
  await rig.bill([owing('paid')], { daysAgo: 0 });

  const plan = await rig.plan([
    ...['good', 'last_month', 'this_month', 'sole', 'paid', 'none'].map((name) => owing(name)),
    owing('named', { payment_method: 'pm_named' }),
  ]);

  expect(plan.expiredCards).toMatchObject({
    customers: 2,
    examples: [{ customer: 'cus_last_month' }, { customer: 'cus_sole', expiry: '2020-03' }],
  });
  expect(stuck(plan)).toEqual({ no_method: ['cus_none'] });
  expect(plan.toCharge.bills).toBe(5);
  expect(printed(plan)).toMatch(/has expired.*\(2 customers\):\n.*\n {2}cus_sole, 2020-03/);
});

test('finding them takes no call beyond the list of customers', async () => {
  keepListsWhole();
  const customers = rowsOf(150).map(({ customer }) => ({
    id: customer,
    paymentMethod: LONG_EXPIRED,
  }));
  const rig = await startPlanning(customers);
  const plan = await rig.plan(rowsOf(150, '10.00'));

  expect([plan.expiredCards.customers, plan.expiredCards.examples.length]).toEqual([150, 100]);
  expect(printed(plan)).toContain('and 140 more');
  const calls = Object.entries((await rig.stripe.stats()).requestsByOperation);
  expect(calls.filter(([name]) => /customers|methods/.test(name))).toEqual([['customers.list', 2]]);
});

test('a key that may not read payment methods still plans', async () => {
  const rig = await startPlanning(5);
  await rig.stripe.setKey(STRIPE_KEY, { denied: ['payment_methods'] });
  expect((await rig.plan(rowsOf(5, '10.00'))).counts).toEqual({ pending: 5 });
});

test('a plan says how to run it only if that would charge or change something', async () => {
  const rig = await startPlanning();
  const advice = async (rows) => nextStepLines(await rig.plan(rows)).join('\n');
  const paid = [row('cus_0', '10.00')];
  await rig.bill(paid, { daysAgo: 0 });
  expect(await advice(paid)).not.toContain('billonce run');

  const open = invoice('cus_1', '20.00', 'INV-1', { status: 'open' });
  await rig.approve(await rig.plan([open]));
  expect(await advice([open])).toContain('billonce run');
  expect(await advice([{ ...open, status: 'void' }])).toContain('billonce run');
});
