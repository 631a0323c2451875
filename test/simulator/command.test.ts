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
  expect(stderr).toMatch(/Line 2: "visa" is not a test method.*Line 3: the customer is empty/s);
});

async function customersServed(text: string, ...flags: string[]) {
  const child = simulator('--customers', await fileOf(text), '--json', ...flags);
  const stripe = clientFor(JSON.parse(String(await once(child.stdout, 'data'))).url);
  return { stripe, customers: (await stripe.customers.list()).data.reverse() };
}

test.each([
  [
    'e-mail',
    'March\nEmail;Amount\nzoe@example.com;1\nZOE@example.com;2',
    [],
    { email: 'zoe@example.com' },
  ],
  [
    'name',
    '[{"customer_name": "Kiln Ltd", "amount": 1}]',
    ['--format', 'json'],
    { name: 'Kiln Ltd' },
  ],
  [
    'metadata key',
    'Tenant,amount\nt-1,1',
    ['--customer-column', 'Tenant', '--match', 'metadata:tenant'],
    { metadata: { tenant: 't-1' } },
  ],
])('makes customers that a plan finds by %s', async (_, text, flags, customer) => {
  const { customers } = await customersServed(text, '--currency', 'eur', ...flags);
  expect(customers).toMatchObject([{ id: expect.stringMatching(/^cus_/), ...customer }]);
});

test('gives customers the payment methods that their bills name', async () => {
  const { stripe, customers } = await customersServed(
    'customer,amount,currency,payment_method,test_method\n' +
      'cus_A,1,usd,pm_own,none\ncus_B,1,usd,pm_usBankAccount_success,',
  );
  const [first, second] = customers.map((one) => one.invoice_settings.default_payment_method);
  expect(first).toBeNull();
  expect(await stripe.paymentMethods.retrieve('pm_own')).toMatchObject({ customer: 'cus_A' });
  expect(await stripe.paymentMethods.retrieve(second)).toMatchObject({ type: 'us_bank_account' });
});
