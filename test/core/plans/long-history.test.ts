import { expect, test } from 'vitest';
import { DAY_MS } from '../../support/clock.js';
import { FEBRUARY, invoice, row, rowsOf, startPlanning, stuck } from './rig.js';

test('terms that a crash has lost are worked out again, and approval keeps none', async () => {
  const rig = await startPlanning();
  const plan = await rig.plan([invoice('cus_0', '10.00', 'A', { description: 'Pro plan' })]);
  await rig.query('TRUNCATE billonce.plan_terms');

  await rig.installation.drive(await rig.approve(plan));

  expect(await rig.query('TABLE billonce.plan_terms')).toEqual([]);
  expect(await rig.charged()).toEqual(['cus_0 1000 usd']);
  expect(await rig.query('SELECT details FROM billonce.bills')).toMatchObject([
    { details: { description: 'Pro plan', references: ['A'] } },
  ]);
});

test("a customer's last bill is found in each currency, however far back", async () => {
  const rig = await startPlanning();
  const euros = { currency: 'eur' };
  await rig.bill([row('cus_0', '20.00'), row('cus_1', '20.00', euros), row('cus_2', '20.00')]);
  await rig.bill([row('cus_1', '500.00'), row('cus_2', '90.00')], {
    period: FEBRUARY,
    allowLargeTotal: true,
  });

  const rows = [row('cus_0', '200.00'), row('cus_1', '200.00', euros), row('cus_2', '200.00')];
  const plan = await rig.plan(rows, { period: '2024-03' });

  expect(stuck(plan)).toEqual({ large_amount: ['cus_0', 'cus_1'] });
});

test('a late payment in an old run of another series is still a suspected duplicate', async () => {
  const rig = await startPlanning();
  const old = await rig.approve(await rig.plan([row('cus_0', '10.00')], { series: 'other' }));
  await rig.installation.drive(old);
  await rig.query(`UPDATE billonce.runs SET created_at = created_at - interval '90 days'`);
  await rig.clock.advance(10 * DAY_MS);

  expect(stuck(await rig.plan([row('cus_0', '10.00')]))).toEqual({ look_alike: ['cus_0'] });
});

test('a small plan beside a large period has exact totals, and its own movers', async () => {
  const rig = await startPlanning();
  await rig.approve(await rig.plan(rowsOf(2, '10.00')));
  await rig.query(
    `INSERT INTO billonce.bills (key, run_id, customer, set_aside, plan_id, amount_minor, currency, details, status)
     SELECT md5(n::text), run_id, 'cus_more' || n, n = 0, plan_id, 5000, 'usd', '{"invoices": []}', 'failed'
     FROM billonce.bills, generate_series(0, 10000) AS n WHERE customer = 'cus_0'`,
  );
  await rig.clock.advance(30 * DAY_MS);
  await rig.approve(await rig.plan(rowsOf(2, '11.00'), { period: FEBRUARY }));

  const plan = await rig.plan([row('cus_0', '12.00')], { period: FEBRUARY });

  expect(plan.sinceLastPeriod.currencies).toEqual([
    {
      currency: 'usd',
      beforeMinor: 2000 + 10_000 * 5000,
      afterMinor: 1200 + 1100,
      movers: [{ label: 'cus_0', currency: 'usd', beforeMinor: 1000, afterMinor: 1200 }],
    },
  ]);
});
