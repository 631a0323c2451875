import { expect, test } from 'vitest';
import { ensurePoller, pollerId } from '../../../core/reconciliation/poller.js';
import { wakeRun } from '../../../core/runs/workflow.js';
import { RUN, startBilling } from '../../support/billing.js';
import { directStripe } from '../../support/direct-stripe.js';
import { waitUntil } from '../../support/wait.js';
import {
  AUTHENTICATE,
  DAY,
  DEBIT,
  FAILING_DEBIT,
  GOOD,
  HARD,
  RETURNED_DEBIT,
  SOFT,
  passTime,
  payOutside,
  poll,
  row,
  seeds,
} from './rig.js';

/** Each customer's payment method, and how their bill must end. */
const CAST = {
  cus_good: [GOOD, 'paid'],
  cus_payday: [SOFT, 'paid'],
  cus_broke: [SOFT, 'failed'],
  cus_corrected: [SOFT, 'paid'],
  cus_retried: [SOFT, 'paid'],
  cus_skipped: [SOFT, 'skipped'],
  cus_stolen: [HARD, 'failed'],
  cus_newcard: [HARD, 'paid'],
  cus_authenticates: [AUTHENTICATE, 'paid'],
  cus_absent: [AUTHENTICATE, 'failed'],
  cus_nomethod: [null, 'failed'],
  cus_debit: [DEBIT, 'paid'],
  cus_bounces: [FAILING_DEBIT, 'failed'],
  cus_returned: [RETURNED_DEBIT, 'disputed'],
  cus_held: [GOOD, 'failed'],
  cus_released: [GOOD, 'paid'],
};
const column = (place) =>
  Object.fromEntries(Object.entries(CAST).map(([customer, part]) => [customer, part[place]]));

test('a mixed run is walked through a whole month', async () => {
  const billing = await startBilling({ customers: seeds(column(0)) });
  const { stripe, connections, temporal } = billing;
  const wake = () => wakeRun(temporal, connections.settings, RUN);
  const settle = () =>
    waitUntil(async () => {
      const { rowCount } = await billing.database.query(
        `SELECT FROM billonce.bills WHERE due_at <= now()`,
      );
      return rowCount === 0;
    });
  async function passDays(days) {
    await passTime(billing, days * DAY);
    await poll(billing);
    await wake();
    await settle();
  }
  async function command(name, ...rest) {
    const { stdout, exitCode } = await billing.cli([
      name,
      RUN.period,
      ...rest,
      '--json',
      '--wait',
      '3m',
    ]);
    return { exitCode, ...(stdout && JSON.parse(stdout)) };
  }
  await payOutside(directStripe(billing), 'cus_held', 'cus_released');
  const rows = Object.keys(CAST).map((customer) => row(customer));

  expect((await billing.run(rows, { batched: true })).counts).toEqual({
    paid: 1,
    retrying: 5,
    needs_customer: 5,
    processing: 3,
    held: 2,
  });

  for (const customer of ['cus_payday', 'cus_corrected', 'cus_retried', 'cus_skipped']) {
    await stripe.setBehaviour(customer, GOOD);
  }
  const [retried, skipped, released, releasedAll] = await Promise.all([
    command('retry', 'cus_retried', 'cus_stolen', 'cus_debit'),
    command('skip', 'cus_skipped', 'cus_good', '--reason', 'paid by cheque'),
    command('release', 'cus_released'),
    command('release'),
  ]);
  expect(retried).toMatchObject({
    exitCode: 0,
    changed: 2,
    bills: [
      {
        customer: 'cus_debit',
        status: 'processing',
        remark: expect.stringContaining('not retried'),
      },
      { customer: 'cus_retried', status: 'paid' },
      {
        customer: 'cus_stolen',
        status: 'needs_customer',
        remark: expect.stringContaining('never'),
      },
    ],
  });
  expect(skipped).toMatchObject({
    exitCode: 3,
    changed: 1,
    bills: [
      { customer: 'cus_good', status: 'paid', personNeeded: true },
      { customer: 'cus_skipped', status: 'skipped', reason: 'paid by cheque' },
    ],
  });
  expect(released).toMatchObject({ exitCode: 0, bills: [{ status: 'paid' }] });
  expect(releasedAll).toEqual({ exitCode: 2 });
  await billing.start([row('cus_corrected', 800)], { batched: true });
  await stripe.setDefaultPaymentMethod('cus_newcard', GOOD);
  await stripe.payAsCustomer((await billing.bill('cus_authenticates')).paymentIntent);

  for (const days of [4, 1, 4, 3, 5]) await passDays(days);
  expect((await billing.status()).state).toBe('active');
  await passDays(5);
  // These long steps delayed the retries of cus_broke, whose last one is made after the window.
  await passDays(2);
  await billing.workflow().result();

  const bills = await Promise.all(Object.keys(CAST).map((customer) => billing.bill(customer)));
  expect(Object.fromEntries(bills.map((bill) => [bill.customer, bill.status]))).toEqual(column(1));
  const { state, totals } = await billing.status();
  expect(state).toBe('finished');
  expect(totals).toEqual({ usd: { paid: 7800, disputed: 1000, skipped: 1000, failed: 6000 } });
  const ours = (await stripe.payments()).filter(({ metadata }) => metadata.billonce_key);
  expect(
    ours.map((p) => [p.customer, p.amount, p.disputed ? 'disputed' : p.status]).sort(),
  ).toEqual(
    bills
      .filter(({ status }) => status === 'paid' || status === 'disputed')
      .map((bill) => [
        bill.customer,
        bill.terms.amountMinor,
        bill.status.replace('paid', 'succeeded'),
      ])
      .sort(),
  );
  const live = (await stripe.paymentIntents()).filter(({ status }) =>
    status.startsWith('requires'),
  );
  expect(live).toEqual([]);
  expect(await stripe.declines({ customer: 'cus_bounces' })).toHaveLength(3);
  expect(await stripe.declines({ customer: 'cus_stolen' })).toHaveLength(1);
});

test('the Schedule takes a new interval, reads events, and wakes a sleeping run', async () => {
  const billing = await startBilling({ customers: seeds({ cus_a: HARD }) });
  const { connections, temporal } = billing;
  const every = (intervalMs) =>
    ensurePoller({
      settings: { ...connections.settings, BILLONCE_POLL_INTERVAL: intervalMs },
      temporal: () => connections.temporal(),
    });
  await billing.run([row('cus_a')], { batched: true });
  await billing.stripe.setDefaultPaymentMethod('cus_a', GOOD);
  // The worker goes by the default interval, under which the first read is not yet due.
  await billing.database.query(`UPDATE billonce.runs SET created_at = now() - interval '20m'`);

  await Promise.all([every(3_600_000), every(3_600_000)]);
  await every(2000);

  await billing.workflow().result();
  await billing.expectCharged([row('cus_a')]);
  const schedule = await temporal.schedule.getHandle(pollerId(connections.settings)).describe();
  expect(schedule).toMatchObject({
    spec: { intervals: [{ every: 2000 }] },
    policies: { overlap: 'SKIP', catchupWindow: 10_000 },
  });
});
