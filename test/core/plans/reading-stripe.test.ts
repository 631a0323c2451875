import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { plan } from '../../../core/index.js';
import { startInstallation } from '../../support/installation.js';
import { RUN, STRIPE_KEY } from '../../support/services.js';
import { atTerminal } from '../../support/terminal.js';
import { waitUntil } from '../../support/wait.js';

const rowsFor = (count: number) =>
  Array.from({ length: count }, (_, index) => `cus_${index},1000,usd\n`).join('');

async function startWithFile(customers: number) {
  const rig = await startInstallation({ customers });
  const path = join(rig.folder, 'bills.csv');
  await writeFile(path, `customer,amount_minor,currency\n${rowsFor(customers)}`);
  return { ...rig, source: { kind: 'file', path } };
}

test("a plan's lists are read together, and one that fails ends the others", async () => {
  const { stripe, environment, source } = await startWithFile(450);
  for (const list of ['customers', 'invoices']) {
    await stripe.addFault({ kind: 'hold_reply', operation: `${list}.list` });
  }
  await stripe.setKey(STRIPE_KEY, { denied: ['charges'] });
  const planning = plan(source, { period: RUN.period, environment }).catch((error) => error);
  await waitUntil(async () => (await stripe.heldCount()) === 2);
  await waitUntil(async () => (await stripe.requests()).some(({ status }) => status === 403));

  await stripe.releaseHeld();

  expect(await planning).toBeInstanceOf(Error);
  expect((await stripe.stats()).requestsByOperation['customers.list']).toBe(1);
});

test('a slow read shows its counts at a terminal, and leaves the JSON whole', async () => {
  const { stripe, environment, folder } = await startWithFile(150);
  await stripe.configure({ latencyMs: { min: 600, max: 600 } });

  const line = `billonce plan bills.csv --period ${RUN.period} --json > plan.json; cat plan.json`;
  const { text } = await atTerminal(line, environment, folder).ended();

  expect(text).toMatch(/Read from Stripe: customers 1[05]0/);
  expect(JSON.parse(text.slice(text.indexOf('{'))).counts).toEqual({ pending: 150 });
});
