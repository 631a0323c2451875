import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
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
