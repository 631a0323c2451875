import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { exportPlan } from '../../../core/index.js';
import { buildPath } from '../../support/build.js';
import { billonce } from '../../support/cli.js';
import { startPlanning } from './rig.js';

const csv = (...rows) => ({ input: ['customer,amount,currency', ...rows].join('\n') });

test('plan prints one document, and the command that runs it', async () => {
  const { environment } = await startPlanning();
  const guards = [
    '--expect-total',
    '49.99 usd',
    '--expect-total',
    '500 jpy',
    '--allow-look-alikes',
  ];
  const { exitCode, stdout, stderr } = await billonce(
    ['plan', '-', '--period', '2024/1', '--json', ...guards],
    environment,
    csv('cus_0,49.99,usd', 'cus_1,500,jpy'),
  );
  expect(exitCode, stderr).toBe(0);
  const document = JSON.parse(stdout);
  expect(document).toMatchObject({
    period: '2024-01',
    counts: { pending: 2 },
    totals: { usd: { pending: 4999 }, jpy: { pending: 500 } },
    overrides: ['--allow-look-alikes'],
  });
  expect(stderr).toContain(`billonce run --plan ${document.planId}`);
});

test('held rows are named, within bounds, and exit with 3', async () => {
  const { environment } = await startPlanning();
  const unknown = Array.from({ length: 150 }, (_, n) => `cus_x${n},10.00,usd`);
  const { exitCode, stdout } = await billonce(
    ['plan', '-', '--period', '2024-01'],
    environment,
    csv('cus_0,49.99,usd', ...unknown),
  );
  expect(exitCode).toBe(3);
  expect(stdout).toMatch(/no such customer \(150 bills\):\n {2}line 3, cus_x0, 10.00 USD/);
  expect(stdout).toContain('and 140 more');
  expect(stdout).toContain('To charge: 1 bill, 49.99 USD');
});

test('--out lists every line, with what becomes of it', async () => {
  const { environment, installation } = await startPlanning();
  const out = (ending) => join(installation.folder, `plan.${ending}`);
  const input = [
    'customer,amount,currency,reference,status,due_date',
    'cus_0,50.00,usd,=A<b>,open,2024-01-10',
    'cus_0,-20.00,usd,CN-1,open,',
    'cus_1,9.00,usd,B,paid,2024-01-10',
    'cus_2,7.00,usd,C,open,2024-03-10',
    'cus_x,8.00,usd,D,open,2024-01-10',
  ].join('\n');
  const flags = ['--period', '2024-01', '--due-by', '2024-01-31', '--json', '--out', out('csv')];
  const { stdout } = await billonce(['plan', '-', ...flags], environment, { input });
  for (const ending of ['json', 'html'])
    await exportPlan(JSON.parse(stdout).planId, out(ending), { environment });

  expect(JSON.parse(readFileSync(out('json'), 'utf8')).lines).toMatchObject([
    { line: '2', amount: '50.00', effect: 'new', bill_status: 'pending', bill_amount: '30.00' },
    { line: '3', amount: '-20.00', bill_amount: '30.00' },
    { line: '4', bill_status: null, reason: 'the source lists it as paid' },
    { line: '5', bill_status: null, reason: 'not yet due' },
    { line: '6', bill_status: 'held' },
  ]);
  expect(readFileSync(out('csv'), 'utf8')).toMatch(
    /\n2,'=A<b>,cus_0,50.00,.*\n3,CN-1,cus_0,-20.00,/,
  );
  expect(readFileSync(out('html'), 'utf8')).toContain('<td>=A&lt;b></td>');
});

test.each([
  [['missing.csv', '--period', '2024-01'], 'no such file'],
  [['-'], '--period'],
  [['-', '--period', 'January'], 'not a period'],
  [['-', '--period', '2999-01'], '--allow-future-period'],
])('plan %j is refused before any service starts', async (args, cause) => {
  const home = buildPath('unused-home');
  const { exitCode, stderr } = await billonce(['plan', ...args], { BILLONCE_HOME: home });
  expect([exitCode, existsSync(home)]).toEqual([2, false]);
  expect(stderr).toContain(cause);
});
