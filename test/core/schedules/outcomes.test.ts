import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as billonce from '../../../core/index.js';
import { withLayoutLoaded } from '../../../core/plans/options.js';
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
import { fileOf } from '../sources/sources.js';

const series = 'usage';

/** A schedule made on Sunday 3 January 2027 that bills PERIOD.csv in arrears, at 06:00 UTC. */
async function startScheduled({ customers, allowEmpty, options = {}, ...days }) {
  const billing = await startInstallation({ customers, at: '2027-01-03T12:00Z' });
  const { database, workerContext, folder } = billing;
  const ceiling = { usd: 100_000 };
  await insertSchedule(database, {
    series,
    timing: { ...days, hour: 6, minute: 0, timeZone: 'UTC', bills: 'arrears' },
    source: { kind: 'file', path: join(folder, '{period}.csv') },
    options,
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

test("flat weekly prices pass, and a jump is judged by the series' own threshold", async () => {
  const billing = await startSecondWeek();
  await billonce.setSeries({ series, largeAmountFactor: 10, environment: billing.environment });
  const rows = [...raised(billsFor(1), 7000), ...billsFor(9, 1)];

  expect(await billing.fire('2027-W01', rows)).toMatchObject({ outcome: 'approved', reason: null });

  await billing.expectCharged([...billsFor(10), ...rows]);
});

test('a day of sums below the minimum is approved, and a later day collects them', async () => {
  const billing = await startScheduled({ customers: 1, every: 'day' });
  const day = (amount_minor) => [{ ...billsFor(1)[0], amount_minor }];
  for (const period of ['2027-01-03', '2027-01-04']) {
    await billing.clock.advance(DAY_MS);
    expect(await billing.fire(period, day('30'))).toMatchObject({
      outcome: 'approved',
      reason: null,
    });
  }

  await billing.expectCharged(day('60'));
});

test('invoices that an earlier day collected count for nothing against the ceiling', async () => {
  const billing = await startScheduled({ customers: 4, every: 'day', allowEmpty: true });
  const invoices = billsFor(4).map((row, index) => ({
    ...row,
    amount_minor: '40000',
    reference: `INV-${index}`,
    issued_on: '2027-01-03',
  }));
  await billing.clock.advance(3 * DAY_MS);

  const outcomes = [];
  for (const [period, count] of [
    ['2027-01-03', 2],
    ['2027-01-04', 4],
    ['2027-01-05', 4],
  ]) {
    outcomes.push((await billing.fire(period, invoices.slice(0, count))).outcome);
  }

  expect(outcomes).toEqual(['approved', 'approved', 'skipped']);
  await billing.expectCharged(invoices);
});

test("an operator's plan for other customers does not pass for the schedule's", async () => {
  const billing = await startScheduled({ customers: 2, every: 'day' });
  const name = { series, period: '2027-01-03' };
  await billing.clock.advance(DAY_MS);
  const theirs = await billing.plan(billsFor(1, 1), name);
  const { planId } = await billing.fire(name.period, raised(billsFor(1), 100_000));

  await billonce.start(theirs.id, { environment: billing.environment });

  expect(planId).not.toBe(theirs.id);
  expect(await periodsNeedingOperator(billing.database)).toMatchObject([
    { ...name, nextCommand: expect.stringContaining(planId) },
  ]);
  await billonce.start(planId, { environment: billing.environment });
  expect(await periodsNeedingOperator(billing.database)).toEqual([]);
});

test('a waiting plan that kept no invoices, as those of 0.1.0, is to be triggered again', async () => {
  const billing = await startScheduled({ customers: 1, every: 'day' });
  await billing.clock.advance(DAY_MS);
  await billing.fire('2027-01-03', raised(billsFor(1), 100_000));

  await billing.query('DELETE FROM billonce.plan_customers');

  expect(await periodsNeedingOperator(billing.database)).toMatchObject([
    { nextCommand: 'billonce schedule trigger --period 2027-01-03 --series usage' },
  ]);
});

test("a schedule fixes its series' length", async () => {
  const { environment } = await startScheduled({ customers: 1, every: 'week', day: 1 });

  await expect(
    billonce.triggerSchedule({ series, period: '2026-12', environment }),
  ).rejects.toThrow('billed weekly');
});

test('a worker reads by the stored layout, whose file is gone', async () => {
  const { path } = fileOf('{"values": {"status": {"dormant": "draft", "live": "open"}}}', 'json');
  const options = withLayoutLoaded({ layout: path });
  await rm(path);
  const billing = await startScheduled({ customers: 2, every: 'week', day: 1, options });
  await billing.clock.advance(DAY_MS);
  const [live, dormant] = billsFor(2);
  await billing.fire('2026-W53', [
    { ...live, status: 'live' },
    { ...dormant, status: 'dormant' },
  ]);
  await billing.expectCharged([live]);
});
