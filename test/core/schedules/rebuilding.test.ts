import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { ensurePoller, pollerId } from '../../../core/reconciliation/poller.js';
import { listSchedules } from '../../../core/schedules/queries.js';
import { freePort } from '../../../embedded/ports.js';
import { describeServices, stopServices } from '../../../embedded/services.js';
import { postgresProgram } from '../../support/backup.js';
import { billsFor } from '../../support/billing.js';
import { billonce } from '../../support/cli.js';
import { createTestDatabase } from '../../support/database.js';
import { waitUntil } from '../../support/wait.js';
import { monthsAgo, startScheduling } from './scheduling.js';

const [thisMonth, lastMonth] = [0, 1].map(monthsAgo);
const ceiling = { usd: 10_000 };

test("a worker process bills once the month that fell due while Temporal's data was lost", async () => {
  const billing = await startScheduling({ customers: 2, worker: false });
  await billing.create({ ceiling });
  await billing.write(thisMonth, billsFor(2));
  await billing.handle().delete();
  await billing.activeSince(thisMonth);

  billing.spawnWorker();
  await billing.reaches(thisMonth, 'approved');
  await billing.wait(thisMonth);
  await billing.sync();

  expect(await billing.results(await billing.fire(thisMonth))).toEqual([undefined]);
  expect(await billing.planIds()).toHaveLength(1);
  await billing.expectCharged(billsFor(2));
});

test('a Schedule that is altered in Temporal is put right, and one that is right is left alone', async () => {
  const billing = await startScheduling({ worker: false });
  const { connections, temporal } = billing;
  const rebuild = () => Promise.all([billing.sync(), ensurePoller(connections)]);
  await billing.create({ day: 31, hour: 23, minute: 30, timeZone: 'Europe/Berlin' });
  await ensurePoller(connections);

  for (const handle of [
    billing.handle(),
    temporal.schedule.getHandle(pollerId(connections.settings)),
  ]) {
    const before = await handle.describe();
    await rebuild();
    expect((await handle.describe()).raw.conflictToken).toEqual(before.raw.conflictToken);

    for (const change of [
      { spec: { ...before.spec, endAt: new Date(Date.now() + 3_600_000) } },
      { action: { ...before.action, taskQueue: 'elsewhere' } },
    ]) {
      await handle.update((was) => ({ ...was, ...change }));
      await rebuild();
      expect(await handle.describe()).toMatchObject({ spec: before.spec, action: before.action });
    }
  }

  const { schedule } = (await billing.handle().describe()).raw;
  schedule.action.startWorkflow.input.payloads[0].data = Buffer.from('{');
  const { scheduleId } = billing.handle();
  await temporal.workflowService.updateSchedule({ namespace: 'default', scheduleId, schedule });
  await billing.sync();
  expect((await billing.handle().describe()).action.args).toMatchObject([{ series: 'monthly' }]);
});

test('list, pause and delete work with Temporal down, and Temporal follows later', async () => {
  const billing = await startScheduling({ worker: false });
  await billing.create({ ceiling });
  const environment = { ...billing.environment, TEMPORAL_ADDRESS: `127.0.0.1:${await freePort()}` };
  const schedule = (action) => billonce(['schedule', action, '--json'], environment);

  expect((await schedule('pause')).exitCode).toBe(0);
  const listed = await schedule('list');
  expect(listed.exitCode).toBe(0);
  expect(JSON.parse(listed.stdout).schedules).toMatchObject([{ paused: true, ceiling }]);
  await billing.sync();
  expect((await billing.handle().describe()).state.paused).toBe(true);

  expect((await schedule('delete')).exitCode).toBe(0);
  expect(await listSchedules(billing.database)).toEqual([]);
  await waitUntil(async () => {
    await billing.sync();
    return billing
      .handle()
      .describe()
      .then(
        () => false,
        () => true,
      );
  });
});

test('list says when no worker would fire a schedule, and neither it nor a stop starts one', async () => {
  const billing = await startScheduling({ worker: false });
  await billing.create({ ceiling });
  // With no address for Temporal, a command would start it and a worker if it asked for them.
  const home = { BILLONCE_HOME: join(billing.folder, 'home') };
  const environment = { ...billing.environment, ...home, TEMPORAL_ADDRESS: undefined };
  const schedule = (action) => billonce(['schedule', action], environment);

  try {
    expect(await schedule('list')).toMatchObject({
      exitCode: 3,
      stdout: expect.stringMatching(/no worker is running[^]*billonce up/),
    });
    await billing.startWorker();
    await waitUntil(async () => (await schedule('list')).exitCode === 0);
    for (const action of ['pause', 'delete']) expect((await schedule(action)).exitCode).toBe(0);
    expect(describeServices(home)).toEqual({});
  } finally {
    await stopServices(home);
  }
});

test('a ledger restored from a dump leaves the months since then to an operator', async () => {
  const original = await startScheduling({ worker: false });
  await original.create();
  await original.activeSince(lastMonth);
  await original.database.query('UPDATE billonce.schedules SET created_at = active_since');
  const dump = ['--schema=billonce', original.environment.DATABASE_URL];
  const { stdout: input } = await execa(await postgresProgram('pg_dump'), dump);
  const databaseUrl = await createTestDatabase();
  await execa(await postgresProgram('psql'), ['--set=ON_ERROR_STOP=1', databaseUrl], { input });

  const restored = await startScheduling({ worker: false, databaseUrl });
  await restored.sync();

  const missed = { outcome: 'missed', personNeeded: true };
  expect(await restored.months()).toMatchObject([missed, missed]);
});
