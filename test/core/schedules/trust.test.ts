// What a client of Temporal can do with no other access. It can start any workflow and, through
// one of its own, call any activity, so these tests also call the worker's activities directly.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  pauseSchedule,
  requireSchedule,
  resumeSchedule,
} from '../../../core/schedules/schedules.js';
import { periodsNeedingOperator } from '../../../core/schedules/status.js';
import { billsFor } from '../../support/billing.js';
import { monthsAgo, startScheduling } from './scheduling.js';

const [nextMonth, thisMonth, lastMonth] = [-1, 0, 1].map(monthsAgo);
const ceiling = { usd: 500_000 };

async function startWithClient(options) {
  let activities;
  const billing = await startScheduling({ ...options, decorate: (all) => (activities = all) });
  const execute = (type, ...args) =>
    billing.temporal.workflow.execute(type, {
      workflowId: randomUUID(),
      taskQueue: billing.environment.BILLONCE_TASK_QUEUE,
      args,
    });
  const theirs = (source) => ({ ...billing.definition({ ceiling }), source });
  await billing.create({ ceiling });
  return { billing, activities, execute, theirs };
}

test('a client of Temporal cannot have its own file, query or month billed, nor probe a folder', async () => {
  const { billing, execute, theirs } = await startWithClient({ customers: 2 });
  const path = await billing.csv([{ customer: 'cus_1', amount: '4999.00', currency: 'usd' }]);
  const sources = [
    { kind: 'file', path },
    { kind: 'sql', query: 'SELECT 1' },
  ];
  for (const name of [nextMonth, thisMonth, lastMonth]) await billing.write(name, billsFor(1));

  for (const source of sources) {
    for (const { period } of [nextMonth, thisMonth]) {
      await execute('scheduledBilling', theirs(source), { period, guards: {} });
    }
  }
  await execute('scheduledBilling', { ...theirs(sources[0]), series: 'other' }, thisMonth);
  const probe = theirs({ kind: 'file', path: join(billing.folder, 'absent/{period}.csv') });
  expect(await execute('checkSchedule', probe)).toBeUndefined();
  expect((await billing.database.query('SELECT FROM billonce.scheduled_plans')).rowCount).toBe(0);
  expect(await billing.planIds()).toEqual([]);

  // A month that is due is billed whoever starts it, but from the schedule's own source.
  await billing.activeSince(thisMonth);
  await execute('scheduledBilling', theirs(sources[0]), thisMonth);
  await billing.wait(thisMonth);
  await billing.expectCharged(billsFor(1));
});

test('arguments cannot lift a guard, choose the plan, end the retries or pass for a trigger', async () => {
  const { billing, activities, theirs } = await startWithClient({ customers: 2 });
  await billing.activeSince(lastMonth);
  const unapproved = await billing.plan(billsFor(1, 1), thisMonth);
  const claim = { ...thisMonth, claimedBy: 'theirs', triggered: true };
  const schedule = theirs({ kind: 'file', path: await billing.csv(billsFor(1, 1)) });
  const plan = () =>
    activities.planScheduledMonth({ claim, schedule, guards: { allowEmpty: true } }, true);
  const approve = (planId) => activities.approveScheduledMonth({ claim, planId, batched: true });

  expect(await approve(unapproved.id)).toBeUndefined();
  expect(await activities.claimScheduledMonth(claim)).toBe(true);
  expect(await approve(unapproved.id)).toBeUndefined();
  expect(await plan()).toMatchObject({ outcome: 'retrying' });
  expect(await activities.claimScheduledMonth({ ...claim, claimedBy: 'again' })).toBe(false);

  await billing.write(thisMonth, [{ ...billsFor(1)[0], status: 'paid' }]);
  expect(await plan()).toMatchObject({ outcome: 'refused' });
  expect(await billing.planIds()).toEqual([unapproved.id]);

  // A plan that waits for an operator is not approved by naming it.
  Object.assign(claim, lastMonth);
  await billing.write(lastMonth, [{ ...billsFor(1)[0], currency: 'eur' }]);
  await activities.claimScheduledMonth(claim);
  const waiting = await plan();
  expect(waiting.outcome).toBe('waiting');
  expect(await approve(waiting.planId)).toBeUndefined();
  expect((await billing.database.query('SELECT FROM billonce.runs')).rowCount).toBe(0);
  await billing.expectCharged([]);
});

test("Temporal can pause a schedule and lift its own pause, but never a command's", async () => {
  const { billing, execute } = await startWithClient({ customers: 1 });
  const pausedBy = async () => {
    await billing.sync();
    const { paused, pausedBy } = await requireSchedule(billing.database, 'monthly');
    expect((await billing.handle().describe()).state.paused).toBe(paused);
    return pausedBy;
  };
  for (const name of [thisMonth, lastMonth]) await billing.write(name, billsFor(1));

  await billing.handle().pause();
  await billing.activeSince(thisMonth);
  expect(await pausedBy()).toBe('temporal');
  expect(await periodsNeedingOperator(billing.database)).toMatchObject([
    { ...thisMonth, outcome: 'refused', reason: expect.stringContaining('in Temporal') },
  ]);
  await billing.handle().unpause();
  expect(await pausedBy()).toBe(null);

  await billing.handle().pause();
  await billing.sync();
  await pauseSchedule(billing.connections, 'monthly');
  await billing.handle().unpause();
  await billing.activeSince(lastMonth);
  await execute('scheduledBilling', billing.definition(), lastMonth);
  expect(await pausedBy()).toBe('command');

  // What fell due in the pause is left to a trigger.
  await resumeSchedule(billing.connections, 'monthly');
  expect(await pausedBy()).toBe(null);
  expect(await billing.month(lastMonth)).toBeUndefined();
  await billing.expectCharged([]);
});

test('a month that a client claims and drops is reported, and billed all the same', async () => {
  const { billing, activities } = await startWithClient({ customers: 1 });
  await billing.write(thisMonth, billsFor(1));
  await billing.activeSince(thisMonth);
  await activities.claimScheduledMonth({ ...thisMonth, claimedBy: randomUUID() });

  expect(await billing.months('monthly', Date.now() + 2 * 3_600_000)).toContainEqual(
    expect.objectContaining({ period: thisMonth.period, outcome: 'planning', personNeeded: true }),
  );
  await billing.sync();
  await billing.reaches(thisMonth, 'approved');
  await billing.wait(thisMonth);
  await billing.expectCharged(billsFor(1));
});
