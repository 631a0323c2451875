import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { ledgerSchema } from '../../../core/ledger/schema.js';
import { openDatabase } from '../../../core/platform/database.js';
import { migrate } from '../../../core/platform/migrations.js';
import { timerOf } from '../../../core/schedules/firing.js';
import { importSchedules } from '../../../core/schedules/import.js';
import { isImportPending, listSchedules } from '../../../core/schedules/queries.js';
import { putTemporalSchedule } from '../../../core/schedules/temporal-schedule.js';
import { billsFor } from '../../support/billing.js';
import { createTestDatabase } from '../../support/database.js';
import { billonce } from '../../support/cli.js';
import { waitUntil } from '../../support/wait.js';
import { monthsAgo, startScheduling } from './scheduling.js';

/** An empty ledger with 0.1.0's migrations. */
async function ledgerAsBefore() {
  const folder = await mkdtemp(join(tmpdir(), 'billonce-test-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const filter = (path) => /^(000[1-7]_|migrations$)/.test(basename(path));
  await cp(ledgerSchema.migrations, folder, { recursive: true, filter });
  const url = await createTestDatabase();
  const database = openDatabase(url);
  const definitions = pathToFileURL(await mkdtemp(join(folder, 'none-')));
  await migrate(database, { ...ledgerSchema, migrations: pathToFileURL(folder), definitions });
  await database.end();
  return url;
}

/** As 0.1.0 made it: the whole definition is the workflow's argument, and the ledger has no row. */
async function createAsBefore(billing, schedule, paused = false) {
  const timer = timerOf(billing.connections, schedule, paused);
  const action = { ...timer.action, args: [schedule] };
  await putTemporalSchedule(billing.temporal, { ...timer, action });
  const handle = billing.handle(schedule.series);
  onTestFinished(() => handle.delete().catch(() => undefined));
  // Temporal dates and lists a Schedule a moment after it has accepted it.
  await handle.describe();
  await waitUntil(async () => {
    for await (const { scheduleId } of billing.temporal.schedule.list()) {
      if (scheduleId === timer.scheduleId) return true;
    }
  });
}

test("0.1.0's schedules are imported once, and a firing that it left open bills its month", async () => {
  const databaseUrl = await ledgerAsBefore();
  const billing = await startScheduling({ customers: 1, databaseUrl, worker: false });
  const month = { ...monthsAgo(0), series: 'usage' };
  const usage = billing.definition({ series: 'usage', ceiling: { usd: 10_000 } });
  await billing.connections.vault.putCeiling('usage', { caps: usage.ceiling });
  await billing.write(month, billsFor(1));
  await createAsBefore(billing, usage);
  await createAsBefore(billing, billing.definition({ series: 'resting' }), true);
  await createAsBefore(billing, billing.definition({ series: 'idle' }));
  const span = [Date.parse(`${month.period}-01`) - 1000, `${month.period}-01T00:30Z`];
  const firings = await billing.backfill(...span, 'usage');
  // The test's ledger was upgraded before those were made.
  await billing.database.query('UPDATE billonce.pending_schedule_import SET upgraded_at = now()');
  await createAsBefore(billing, billing.definition({ series: 'planted' }));

  // A command with the wrong task queue does not use the import up.
  await billonce(['schedule', 'list'], { ...billing.environment, BILLONCE_TASK_QUEUE: 'other' });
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
  await billing.expectCharged(billsFor(1));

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
