import { expect, test } from 'vitest';
import { pauseSchedule } from '../../../core/schedules/schedules.js';
import { billsFor } from '../../support/billing.js';
import { monthsAgo, startScheduling } from './scheduling.js';

const ceiling = { usd: 10_000 };

test('a month missed in an outage is billed once, for its own period', async () => {
  const billing = await startScheduling({ customers: 2, worker: false });
  const missed = monthsAgo(2);
  await billing.write(missed, billsFor(2));
  await billing.create({ ceiling });
  const span = [Date.parse(`${missed.period}-01`) - 1000, `${missed.period}-28`];

  const firings = await billing.backfill(...span);
  await billing.startWorker();
  const results = await billing.results(firings);
  await billing.wait(missed);

  expect(firings).toHaveLength(3);
  expect(results.filter(Boolean)).toMatchObject([{ outcome: 'approved' }]);
  expect(await billing.results(await billing.fire(missed))).toEqual([undefined]);
  expect(await billing.planIds()).toHaveLength(1);
  await billing.expectCharged(billsFor(2));
  expect((await billing.handle().describe()).policies.catchupWindow).toBe(365 * 86_400_000);
});

test('a short month, a skipped hour and a repeated hour are each planned once', async () => {
  const billing = await startScheduling({ customers: 1 });
  const newYork = { minute: 30, timeZone: 'America/New_York' };
  const cases = [
    ['leap', '2024-02', { day: 31, hour: 9, bills: 'arrears' }, '2024-02-29T09:00Z'],
    ['short', '2025-02', { day: 30, hour: 9 }, '2025-02-28T09:00Z'],
    ['gap', '2025-03', { ...newYork, day: 9, hour: 2 }, '2025-03-09T07:30Z'],
    ['fold', '2025-11', { ...newYork, day: 2, hour: 1 }, '2025-11-02T05:30Z'],
  ];
  for (const [series, period, timing, due] of cases) {
    await billing.write({ period }, billsFor(1));
    await billing.create({ series, ...timing });

    const firings = await billing.backfill(`${period}-01`, Date.parse(due) + 86_400_000, series);
    const results = await billing.results(firings);

    expect(firings.map(({ scheduledAt }) => scheduledAt)).toContainEqual(new Date(due));
    expect(results.filter(Boolean), series).toHaveLength(1);
    expect(await billing.months(series)).toMatchObject([{ period, outcome: 'waiting' }]);
  }
  expect(await billing.planIds()).toHaveLength(cases.length);
});

test('a late file is waited for, a bad one is refused, and pausing ends the wait', async () => {
  const billing = await startScheduling({ customers: 1 });
  const [late, bad, never] = [0, 1, 2].map(monthsAgo);
  const retrying = (name) => billing.reaches(name, 'retrying');
  await billing.create({ ceiling });

  const firings = await billing.fire(late);
  await retrying(late);
  expect(await billing.month(late)).toMatchObject({
    reason: expect.stringContaining(`${late.period}.csv`),
    personNeeded: true,
  });
  await billing.write(late, billsFor(1));

  await billing.write(bad, [{ customer: 'cus_0', amount: 'ten', currency: 'usd' }]);
  expect(await billing.fired(bad)).toMatchObject({
    outcome: 'refused',
    reason: expect.stringContaining('ten'),
    nextCommand: `billonce schedule trigger --period ${bad.period}`,
  });
  expect(await billing.results(firings)).toMatchObject([{ outcome: 'approved' }]);

  const abandoned = await billing.fire(never);
  await retrying(never);
  await pauseSchedule(billing.connections, 'monthly');
  await billing.write(never, billsFor(1));
  await billing.results(abandoned);
  expect(await billing.month(never)).toMatchObject({ outcome: 'refused', hasRun: false });
  expect((await billing.months('monthly', Date.now() + 40 * 86_400_000))[0].outcome).toBe('missed');
  await billing.wait(late);
  await billing.expectCharged(billsFor(1));
});
