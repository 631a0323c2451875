import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { isImportPending, listSchedules } from '../../ledger/schedules.js';
import { timerOf } from '../../runs/schedule-firing.js';
import { importSchedules } from '../../runs/schedule-import.js';
import { postgresProgram } from '../support/backup.js';
import { billsFor } from '../support/billing.js';
import { createTestDatabase } from '../support/database.js';
import { waitUntil } from '../support/wait.js';
import { ACCOUNT, savedBy } from '../upgrades/saved.js';
import { monthsAgo, startScheduling } from './scheduling.js';

/** As 0.1.0 made it: the whole definition is the workflow's argument, and the ledger has no row. */
async function createAsBefore(billing, schedule, paused = false) {
  const timer = timerOf(billing.connections, schedule, paused);
  const action = { ...timer.action, args: [schedule] };
  const handle = await billing.temporal.schedule.create({ ...timer, action });
  onTestFinished(() => handle.delete().catch(() => undefined));
  await waitUntil(async () => {
    for await (const { scheduleId } of billing.temporal.schedule.list()) {
      if (scheduleId === timer.scheduleId) return true;
    }
  });
}

test("0.1.0's schedules are imported once, and a firing that it left open bills its month", async () => {
  const databaseUrl = await createTestDatabase();
  const load = ['--set=ON_ERROR_STOP=1', `--file=${savedBy('0.1.0', 'dump.sql')}`, databaseUrl];
  await execa(await postgresProgram('psql'), load);
  const customers = [{ id: 'cus_20' }];
  const billing = await startScheduling({
    customers,
    databaseUrl,
    accountId: ACCOUNT,
    worker: false,
  });
  const month = { ...monthsAgo(0), series: 'usage' };
  const usage = billing.definition({ series: 'usage', ceiling: { usd: 10_000 } });
  await billing.connections.vault.putCeiling('usage', { caps: usage.ceiling });
  await billing.write(month, billsFor(1, 20));
  await createAsBefore(billing, usage);
  await createAsBefore(billing, billing.definition({ series: 'resting' }), true);
  await createAsBefore(billing, billing.definition({ series: 'idle' }));
  const span = [Date.parse(`${month.period}-01`) - 1000, `${month.period}-01T00:30Z`];
  const firings = await billing.backfill(...span, 'usage');
  // The test's ledger was upgraded before those were made.
  await billing.database.query('UPDATE billonce.pending_schedule_import SET upgraded_at = now()');
  await createAsBefore(billing, billing.definition({ series: 'planted' }));

  const listed = await billing.cli(['schedule', 'list']);
  expect(listed.stdout.match(/Imported from Temporal/g)).toHaveLength(3);
  expect(await listSchedules(billing.database)).toMatchObject([
    { series: 'idle', paused: false },
    { series: 'resting', pausedBy: 'command' },
    { ...usage, imported: true },
  ]);
  await billing.startWorker();
  expect(await billing.results(firings)).toMatchObject([{ outcome: 'approved' }]);
  await billing.wait(month);
  await billing.expectCharged(billsFor(1, 20));

  await billing.database.query(`DELETE FROM billonce.schedules WHERE series = 'idle'`);
  await importSchedules(billing.connections);
  expect(await listSchedules(billing.database)).toHaveLength(2);
});

test('a ledger that 0.1.0 did not make imports nothing, and leaves the Schedule where it is', async () => {
  const billing = await startScheduling({ worker: false });
  await createAsBefore(billing, billing.definition());

  expect(await isImportPending(billing.database)).toBe(false);
  await importSchedules(billing.connections);
  await expect(billing.sync()).rejects.toThrow('is not in the ledger');
  expect(await listSchedules(billing.database)).toEqual([]);
  expect((await billing.handle().describe()).action.args[0].source).toBeDefined();
});
