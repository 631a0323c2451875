import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { clientFor } from './harness.js';

function simulator(...args: string[]) {
  const cli = ['--import', 'tsx', 'scripts/billonce.ts', 'simulator', '--port', '0', ...args];
  const child = execa(process.execPath, cli, { reject: false });
  onTestFinished(() => void child.kill());
  return child;
}

async function fileOf(text: string) {
  const folder = await mkdtemp(join(tmpdir(), 'customers-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, 'bills.csv'), text);
  return join(folder, 'bills.csv');
}

test('serves the customers in a bills file, and stops cleanly', async () => {
  const file = await fileOf('\ufeffCustomer;amount;name;test_method\r\na;1;Zoë;\r\nb;2;;none\r\n');
  const child = simulator('--customers', file, '--json');
  const { url } = JSON.parse(String(await once(child.stdout, 'data')));
  expect((await clientFor(url).customers.list()).data).toMatchObject([
    { id: 'b', name: null, invoice_settings: { default_payment_method: null } },
    { id: 'a', name: 'Zoë', invoice_settings: { default_payment_method: expect.any(String) } },
  ]);
  child.kill();
  expect((await child).exitCode).toBe(0);
});

test('names each bad row of a customers file', async () => {
  const file = await fileOf('customer,test_method\na,visa\n,pm_card_visa\n');
  const { exitCode, stderr } = await simulator('--customers', file);
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/Row 1: "visa" is not a test method.*Row 2: the customer is empty/s);
});
