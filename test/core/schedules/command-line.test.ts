import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runLabel } from '../../../core/domain/run.js';
import { openDatabase } from '../../../core/platform/database.js';
import { lastBillingTime, nextBillingTimes } from '../../../core/schedules/calendar.js';
import { requireSchedule } from '../../../core/schedules/schedules.js';
import { VaultClient } from '../../../vault/client.js';
import { billsFor } from '../../support/billing.js';
import { billonce } from '../../support/cli.js';
import { createTestDatabase } from '../../support/database.js';
import { waitUntil } from '../../support/wait.js';
import { monthsAgo, startScheduling } from './scheduling.js';

const WHEN = ['--day', 'last', '--time', '23:30', '--time-zone', 'europe/berlin', '--arrears'];
const { period } = monthsAgo(0);

test('without a ceiling a plan waits for the command that is shown', async () => {
  const billing = await startScheduling({ customers: 2 });
  await billing.write({ period }, billsFor(2));
  const create = (path) =>
    billing.cli(['schedule', 'create', join(billing.folder, path), ...WHEN, '--batched']);

  expect(await create('absent/{period}.csv')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('no folder'),
  });
  expect((await create('{period}.csv')).stdout).toMatch(
    /last day .* Europe\/Berlin[^]*(\d{4}-\d\d)-\d\d 23:30 .* \1/,
  );

  const triggered = await billing.cli(['schedule', 'trigger', '--period', period]);
  expect(triggered).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining(`Billing ${period}`),
  });
  const listed = await waitUntil(async () =>
    /Next: billonce (.*)/.exec((await billing.cli(['schedule', 'list'])).stdout),
  );
  await billing.expectCharged([]);

  expect((await billing.cli([...listed[1].split(' '), '--yes'])).exitCode).toBe(0);
  await billing.expectCharged(billsFor(2));
});

test('a query is billed within its ceiling, and no query, password or row reaches Temporal', async () => {
  const url = new URL(await createTestDatabase());
  const [role, password] = ['reader', 'secret'].map(
    (word) => word + randomBytes(6).toString('hex'),
  );
  const source = openDatabase(url.href);
  await source.query(`
    CREATE TABLE usage AS SELECT * FROM (VALUES
      ('cus_0', 1000, 'usd', 'Private words', date '${period}-01'),
      ('cus_1', 1001, 'usd', 'Another month', date '${period}-01' - 1),
      ('cus_1', 1001, 'Private currency', '', date '2020-01-01')
    ) AS usage (customer, amount_minor, currency, description, used_on);
    CREATE ROLE ${role} LOGIN PASSWORD '${password}'; GRANT SELECT ON usage TO ${role}`);
  await source.end();
  Object.assign(url, { username: role, password });
  const billing = await startScheduling({ customers: 2, env: { BILLONCE_SOURCE_URL: url.href } });
  const query = 'SELECT * FROM usage WHERE used_on >= {period_start} AND used_on < {period_end}';
  const create = (sql) =>
    billing.cli(['schedule', 'create', '--sql', sql, ...WHEN, '--ceiling', 'usd=10', '--batched']);

  expect(await create('SELECT * FROM absent')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('absent'),
  });
  expect((await create(query)).exitCode).toBe(0);
  const name = { series: 'monthly', period };
  expect((await billing.trigger(name)).outcome).toBe('approved');
  expect((await billing.trigger({ ...name, period: '2020-01' })).reason).toMatch(
    /private currency/i,
  );
  await billing.wait(name);
  await billing.expectCharged(billsFor(1));

  const executions = await waitUntil(async () => {
    const all = await billing.executions();
    return all.filter(({ type }) => type === 'scheduledBilling').length === 2 && all;
  });
  const histories = executions.map(({ workflowId }) =>
    billing.temporal.workflow.getHandle(workflowId).fetchHistory(),
  );
  const kept = textOf([(await billing.handle().describe()).raw, await Promise.all(histories)]);
  expect(kept).toContain('Europe/Berlin');
  expect(kept).not.toContain('FROM usage');
  expect(kept).not.toContain(password);
  expect(kept).not.toMatch(/private/i);

  const deleted = await billing.cli(['schedule', 'delete', '--json']);
  expect(JSON.parse(deleted.stdout)).toEqual({ series: 'monthly', deleted: true });
  const asWorker = new VaultClient(billing.environment.BILLONCE_VAULT_URL, billing.tokens.worker);
  const grant = { kind: 'payments', expires_at: new Date(Date.now() + 60_000).toISOString() };
  await expect(asWorker.openGrant(runLabel(monthsAgo(1)), grant)).rejects.toThrow('No ceiling');
});

test.each([
  ['week', ['--day', 'Sun'], 'each Sunday'],
  ['day', [], 'each day'],
])(
  'Temporal fires for each %s, and a worker catches up on the one before',
  async (every, day, said) => {
    const billing = await startScheduling({ customers: 2 });
    const when = [
      '--every',
      every,
      ...day,
      '--time',
      '23:30',
      '--time-zone',
      'Asia/Tokyo',
      '--arrears',
    ];
    const path = join(billing.folder, '{period}.csv');
    const created = await billing.cli(['schedule', 'create', path, ...when, '--ceiling', 'usd=20']);
    expect(created.stdout).toContain(`${said} at 23:30 Asia/Tokyo`);
    const { timing } = await requireSchedule(billing.database, 'monthly');
    const last = lastBillingTime(timing, Date.now());
    const before = lastBillingTime(timing, last.dueMs - 1);
    const names = [last, before].map(({ period }) => ({ series: 'monthly', period }));
    await Promise.all(names.map((name, index) => billing.write(name, billsFor(1, index))));
    await billing.query(
      'UPDATE billonce.schedules SET active_since = $1',
      new Date(before.dueMs - 1),
    );

    await billing
      .handle()
      .backfill({ start: new Date(last.dueMs - 1000), end: new Date(last.dueMs + 1000) });
    await billing.reaches(names[0], 'approved');
    await billing.sync();
    await billing.reaches(names[1], 'approved');

    for (const name of names) await billing.wait(name);
    await billing.expectCharged(billsFor(2));
    const { info } = await billing.handle().describe();
    expect(info.nextActionTimes).toContainEqual(
      new Date(nextBillingTimes(timing, Date.now(), 1)[0].dueMs),
    );
    expect(info.lastUpdatedAt, 'a worker takes the timer for its own').toBeUndefined();

    await billing.cli(['schedule', 'delete']);
    await expect(billing.create()).rejects.toThrow('A monthly schedule could charge again');
  },
);

test.each([
  [['bills.csv', ...WHEN], '{period}'],
  [['{period}.csv', ...WHEN.slice(0, -1)], '--arrears or --advance'],
  [['{period}.csv', ...WHEN, '--time-zone', 'EST'], 'America/New_York'],
  [['{period}.csv', ...WHEN, '--day', 'monday'], '--every week'],
  [['{period}.csv', ...WHEN, '--every', 'week'], 'such as monday'],
  [['{period}.csv', ...WHEN, '--every', 'day'], 'no --day'],
])('create %j is refused before any service starts', async (args, advice) => {
  expect(await billonce(['schedule', 'create', ...args])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(advice),
  });
});

/** With payloads decoded, which JSON would hide in base 64. */
function textOf(value) {
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  return value && typeof value === 'object'
    ? Object.values(value).map(textOf).join(' ')
    : String(value);
}
