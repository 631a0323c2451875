import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import * as billonce from '../../../core/index.js';
import { refuseOtherLength } from '../../../core/series/settings.js';
import { DAY_MS } from '../../support/clock.js';
import { startInstallation } from '../../support/installation.js';
import { billsFor } from '../../support/services.js';
import { rowsOf, startPlanning } from '../plans/rig.js';

const { listRuns, listSeries, setSeries, showSeries } = billonce;

test("a series' first approved run fixes the length of its periods", async () => {
  const rig = await startPlanning();
  const check = (period, series = 'rent') =>
    refuseOtherLength(rig.context.database, { series, period });
  await rig.plan(rowsOf(1, '10.00'), { series: 'rent', period: '2024-01' });
  await check('2024-W03');

  await rig.bill(rowsOf(1, '10.00'), { series: 'rent', period: '2024-W03' });
  await rig.bill(rowsOf(1, '20.00', 1), { series: 'usage', period: '2024-01-15' });

  await check('2024-W04');
  await expect(check('2024-01')).rejects.toThrow(
    'is a month, and the series rent is billed weekly',
  );
  await expect(check('2024-01-15')).rejects.toThrow('Give the week that these bills are for');
  await expect(check('2024-W03', 'usage')).rejects.toThrow('billed daily');
  expect(await rig.charged()).toEqual(['cus_0 1000 usd', 'cus_1 2000 usd']);
});

test.each([
  ['its own', { BILLONCE_RETRY_SCHEDULE: 'none' }, [2 * DAY_MS], [1, 1, 2, 2]],
  ["the installation's", { BILLONCE_RETRY_SCHEDULE: 'none' }, null, [1, 1, 1, 1]],
  ["a week's", {}, null, [1, 2, 2, 3]],
])('a weekly series retries by %s gaps', async (_, env, retryGapsMs, expected) => {
  const customers = [
    { id: 'cus_0', paymentMethod: 'pm_card_visa_chargeDeclinedInsufficientFunds' },
  ];
  const billing = await startInstallation({ customers, env, at: '2027-01-11T09:00Z' });
  await setSeries({ series: 'rent', retryGapsMs, environment: billing.environment });
  await billing.start(billsFor(1), { series: 'rent', period: '2027-W01' });

  const tries = [];
  for (let day = 0; day < expected.length; day++) {
    await billing.work();
    tries.push((await billing.stripe.declines()).length);
    await billing.clock.advance(1.1 * DAY_MS);
  }

  expect(tries).toEqual(expected);
});

test('the command sets, keeps and clears settings, and an approval stores the window', async () => {
  const billing = await startInstallation({ customers: 1 });
  const { environment } = billing;
  const set = (...flags) => billing.cli(['series', 'set', '--series', 'Usage', ...flags]);
  await set(
    '--collection-window',
    '36h',
    '--retry-schedule',
    'none',
    '--large-amount-factor',
    '2.5',
  );
  await set('--retry-schedule', 'default', '--large-total-factor', '10');
  expect(await set('--collection-window', '14')).toMatchObject({ exitCode: 2 });
  await expect(setSeries({ largeTotalFactor: 1, environment })).rejects.toMatchObject({
    code: 'invalid_options',
  });

  await billing.start(billsFor(1), { series: 'usage', period: '2024-01-15' });

  expect((await billing.cli(['series'])).stdout).toMatch(
    /usage +daily +1d,3d +36h \* +10 times \* +2.5 times \*/,
  );
  expect((await listSeries({ environment })).items).toMatchObject([{ periodLength: 'day' }]);
  expect(await showSeries({ environment })).toMatchObject({
    collectionWindowMs: 21 * DAY_MS,
    own: [],
  });
  const [run] = await billing.query('SELECT collect_until, created_at FROM billonce.runs');
  expect((run.collect_until - run.created_at) / DAY_MS).toBeCloseTo(1.5);
});

test('runs of different lengths are listed latest first', async () => {
  const billing = await startInstallation({ customers: 3 });
  const periods = ['2024-02', '2024-01-30', '2024-W05'];
  for (const [index, period] of periods.entries()) {
    await billing.start(billsFor(1, index), { series: `series-${2 - index}`, period });
  }

  const { items } = await listRuns({ environment: billing.environment });

  expect(items.map(({ period }) => period)).toEqual(periods);
});

test.each([
  ['2024-w3', '2024-W03', 'Week 3 of 2024'],
  ['2024/1/15', '2024-01-15', 'January 15, 2024'],
])('%s is charged once, reconciled, reported and refunded', async (spelt, period, heading) => {
  const billing = await startInstallation({ customers: 2 });
  const given = { environment: billing.environment };
  const run = { series: 'rent', period: spelt };
  for (const each of [spelt, period]) {
    const { id } = await billonce.plan(billsFor(2), { ...run, period: each, ...given });
    await billonce.start(id, given);
    await billing.work();
  }
  await billing.expectCharged(billsFor(2));

  let page;
  const read = async (chunks) => void (page = await text(chunks));
  await billonce.report(run, read, { format: 'html', ...given });
  expect(page).toContain(`<h1>${heading}</h1>`);
  expect(await billonce.reconcile(run, given)).toMatchObject({ period, differences: [] });

  await billonce.refund(await billonce.previewRefund(run, ['cus_1'], given), given);
  await billing.work();
  expect(await billing.stripe.refunds()).toMatchObject([{ amount: 1001 }]);
});
