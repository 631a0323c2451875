import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startSimulator } from '../../../simulator/server.js';
import { createHome } from '../../embedded/test-home.js';
import { billonce } from '../../support/cli.js';

const PERIOD = new Date().toISOString().slice(0, 7);

test('with the embedded services down, status says so, and no stop or read starts a worker', async () => {
  const home = createHome();
  const simulator = await startSimulator();
  onTestFinished(() => home.remove().finally(simulator.close));
  const paymentMethod = 'pm_card_visa_chargeDeclinedInsufficientFunds';
  await simulator.control.addCustomers(['cus_0', 'cus_1'].map((id) => ({ id, paymentMethod })));
  const env = { ...home.env, STRIPE_SECRET_KEY: 'sk_test_restart', STRIPE_API_BASE: simulator.url };
  const file = join(home.parent, 'bills.csv');
  writeFileSync(file, 'customer,amount,currency\ncus_0,10.00,usd\ncus_1,20.00,usd\n');
  const cli = (...args) => billonce(args, env);
  expect((await cli('run', file, '--period', PERIOD, '--yes', '--batched')).exitCode).toBe(0);
  await cli('down');

  const status = await cli('status', PERIOD);
  const skip = await cli('skip', PERIOD, 'cus_0', '--reason', 'waived');
  const stops = [];
  // The vault that the skip started has the old key.
  env.STRIPE_SECRET_KEY = 'sk_test_rolled';
  for (const stop of ['pause', 'cancel', 'revoke']) stops.push((await cli(stop, PERIOD)).exitCode);

  expect(status).toMatchObject({ exitCode: 3, stdout: expect.stringContaining('billonce up') });
  expect(skip.stdout).toContain('1 bill marked to be skipped');
  expect(stops).toEqual([0, 0, 0]);
  expect(Object.keys(home.services())).toEqual(['database', 'vault', 'supervisor']);
});
