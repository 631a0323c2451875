import { expect, test } from 'vitest';
import { RUN, billsFor, startBilling } from '../../support/billing.js';

test('bad input gets every problem at once, and nothing is charged', async () => {
  const billing = await startBilling({ customers: 4, worker: false });
  const file = await billing.csv([
    { customer: 'cus_0', amount: '10.00', currency: 'usd' },
    { customer: 'cus_1', amount: '2.675', currency: 'usd' },
    { customer: 'cus_2', amount: '10.00', currency: 'dollars' },
    { customer: 'cus_3', amount: '10.00', currency: 'usd' },
    { customer: 'cus_3', amount: '10.00', currency: 'usd' },
  ]);

  const { exitCode, stderr } = await billing.cli(['run', file, '--period', RUN.period, '--yes']);

  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/line 3.*2\.675[^]*line 4.*dollars[^]*5.*6/i);
  expect(await billing.stripe.paymentIntents()).toEqual([]);
});

test('with no terminal, run needs --yes; the plan that it showed can be run later', async () => {
  const billing = await startBilling({ customers: 2 });
  const file = await billing.csv(billsFor(2));

  const unasked = await billing.cli(['run', file, '--period', RUN.period]);
  expect(unasked).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/20\.01[^]*Test key[^]*--yes/),
  });
  const planned = JSON.parse(
    (await billing.cli(['plan', file, '--period', RUN.period, '--json'])).stdout,
  );
  expect(planned).toMatchObject({ counts: { pending: 2 }, totals: { usd: { pending: 2001 } } });
  expect(await billing.stripe.paymentIntents()).toEqual([]);

  const ran = await billing.cli(['run', '--plan', planned.planId, '--yes']);
  expect(ran).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('/workflows/') });
  await billing.expectCharged(billsFor(2));
  expect((await billing.cli(['status'])).stdout).toMatch(/monthly +finished +2 +2/);
});

test('a superseded plan cannot be run', async () => {
  const billing = await startBilling({ customers: 2, worker: false });
  const wrong = await billing.plan(billsFor(2));
  const right = await billing.plan(billsFor(1));

  const result = await billing.cli(['run', '--plan', wrong.id, '--yes']);

  expect(result).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(`superseded by ${right.id}`),
  });
});

test('a ledger refuses the key of another Stripe account or mode', async () => {
  const billing = await startBilling({ customers: 1, worker: false });
  const plan = ['plan', await billing.csv(billsFor(1)), '--period', RUN.period];
  expect((await billing.cli(plan)).exitCode).toBe(0);

  await billing.database.query('UPDATE billonce.account SET livemode = true');

  expect(await billing.cli(plan)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/belongs to acct_\w+ in live mode/),
  });
});

test('Ctrl-C only detaches', async () => {
  const billing = await startBilling({ customers: 1 });
  await billing.stripe.addFault({ kind: 'hold', operation: 'payment_intents.confirm' });
  const running = billing.cli([
    'run',
    await billing.csv(billsFor(1)),
    '--period',
    RUN.period,
    '--yes',
  ]);
  await billing.held();

  running.kill('SIGINT');
  expect((await running).stderr).toContain('Detached');
  await billing.stripe.releaseHeld();

  expect((await billing.wait()).counts).toEqual({ paid: 1 });
});
