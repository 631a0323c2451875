import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as billonce from '../../../core/index.js';
import {
  approveScheduledMonth,
  claimScheduledMonth,
  planScheduledMonth,
} from '../../../core/schedules/firing-steps.js';
import { insertSchedule } from '../../../core/schedules/queries.js';
import { requireSchedule } from '../../../core/schedules/schedules.js';
import { periodsNeedingOperator, scheduleStatus } from '../../../core/schedules/status.js';
import { DAY_MS } from '../../support/clock.js';
import { startInstallation } from '../../support/installation.js';
import { billsFor } from '../../support/services.js';

const series = 'usage';

/** A schedule made on Sunday 3 January 2027 that bills PERIOD.csv in arrears, at 06:00 UTC. */
async function startScheduled({ customers, allowEmpty, ...days }) {
  const billing = await startInstallation({ customers, at: '2027-01-03T12:00Z' });
  const { database, workerContext, folder } = billing;
  const ceiling = { usd: 100_000 };
  await insertSchedule(database, {
    series,
    timing: { ...days, hour: 6, minute: 0, timeZone: 'UTC', bills: 'arrears' },
    source: { kind: 'file', path: join(folder, '{period}.csv') },
    options: {},
    batched: true,
    allowEmpty,
    ceiling,
  });
  await billing.connections.vault.putCeiling(series, { caps: ceiling, period_length: days.every });

  /** Takes a firing's steps, collects what they approve, and gives the period's outcome. */
  async function fire(period, rows) {
    if (rows.length > 0) await billing.csv(rows, `${period}.csv`);
    else await writeFile(join(folder, `${period}.csv`), 'customer,amount_minor,currency\n');
    const claim = { series, period, claimedBy: period };
    if (!(await claimScheduledMonth(workerContext, claim))) return undefined;
    const { outcome } = await planScheduledMonth(workerContext, { claim });
    if (outcome === 'planning') await approveScheduledMonth(workerContext, { claim });
    await billing.work();
    const { periods } = await scheduleStatus(database, await requireSchedule(database, series));
    return periods.find((each) => each.period === period);
  }
  const announced = () =>
    billing.query(`SELECT type, data FROM billonce.events WHERE type ^@ 'plan.'`);
  return { ...billing, fire, announced };
}

const raised = (rows, byMinor) =>
  rows.map((row) => ({ ...row, amount_minor: String(Number(row.amount_minor) + byMinor) }));

async function startSecondWeek() {
  const billing = await startScheduled({ customers: 10, every: 'week', day: 1 });
  await billing.clock.advance(DAY_MS);
  expect(await billing.fire('2026-W53', billsFor(10))).toMatchObject({
    outcome: 'approved',
    reason: null,
  });
  await billing.clock.advance(7 * DAY_MS);
  return billing;
}

test('the odd bills are held and announced, and the rest are charged', async () => {
  const billing = await startSecondWeek();
  const [odd, rest] = [raised(billsFor(2), 7000), raised(billsFor(8, 2), 100)];

  const week = await billing.fire('2027-W01', [...odd, ...rest]);

  await billing.expectCharged([...billsFor(10), ...rest]);
  expect(week).toMatchObject({
    outcome: 'approved',
    reason: expect.stringContaining('2 bills held'),
  });
  expect(await billing.announced()).toEqual([
    {
      type: 'plan.bills_held',
      data: { series, period: '2027-W01', planId: week.planId, reason: week.reason },
    },
  ]);

  const given = { environment: billing.environment };
  const run = { series, period: '2027-W01' };
  await billonce.release(await billonce.previewRelease(run, 'all', given), given);
  await billing.work();
  await billing.expectCharged([...billsFor(10), ...rest, ...odd]);
});

test('a plan with more than a fifth of its bills in doubt waits whole', async () => {
  const billing = await startSecondWeek();

  const week = await billing.fire('2027-W01', [
    ...raised(billsFor(3), 7000),
    ...raised(billsFor(7, 3), 100),
  ]);

  await billing.expectCharged(billsFor(10));
  expect(week).toMatchObject({
    outcome: 'waiting',
    reason: 'much of the plan is held: 3 bills (large_amount) of 10',
  });
  expect(await billing.announced()).toMatchObject([{ type: 'plan.awaiting_approval' }]);
});

test('rows that name no customer are announced, and keep nothing waiting', async () => {
  const billing = await startScheduled({ customers: 1, every: 'day' });
  await billing.clock.advance(DAY_MS);

  expect((await billing.fire('2027-01-03', billsFor(3))).outcome).toBe('approved');

  await billing.expectCharged(billsFor(1));
  expect(await billing.announced()).toMatchObject([{ type: 'plan.bills_held' }]);
});

test('a daily schedule takes only days that are due, and reports each that it has not billed', async () => {
  const billing = await startScheduled({ customers: 1, every: 'day' });
  await billing.clock.advance(3 * DAY_MS);

  for (const period of ['2027-01-02', '2027-01-06', '2027-W01', '2027-01']) {
    expect(await billing.fire(period, billsFor(1)), period).toBeUndefined();
  }
  expect((await billing.fire('2027-01-05', billsFor(1))).outcome).toBe('approved');
  expect((await billing.fire('2027-01-04', [])).outcome).toBe('refused');

  await billing.expectCharged(billsFor(1));
  await billonce.pauseSchedule({ series, environment: billing.environment });
  const unbilled = async () =>
    (await billonce.pendingWork({ environment: billing.environment })).unbilledPeriods.map(
      ({ period, outcome }) => `${period} ${outcome}`,
    );
  expect(await unbilled()).toEqual(['2027-01-04 refused', '2027-01-03 missed']);
  await billing.clock.advance(26 * DAY_MS);
  expect((await unbilled()).at(-1)).toBe('2027-01-04 refused');
});

test('a schedule that allows it skips a day with no rows, and still approves the next', async () => {
  const billing = await startScheduled({ customers: 1, every: 'day', allowEmpty: true });
  await billing.clock.advance(2 * DAY_MS);

  expect((await billing.fire('2027-01-03', [])).outcome).toBe('skipped');
  expect((await billing.fire('2027-01-04', billsFor(1))).outcome).toBe('approved');

  await billing.expectCharged(billsFor(1));
  expect(await periodsNeedingOperator(billing.database)).toEqual([]);
  expect(await billing.announced()).toEqual([]);
});

test("a schedule fixes its series' length", async () => {
  const { environment } = await startScheduled({ customers: 1, every: 'week', day: 1 });

  await expect(
    billonce.triggerSchedule({ series, period: '2026-12', environment }),
  ).rejects.toThrow('billed weekly');
});
