import { describe, expect, test } from 'vitest';
import { freePort } from '../../../embedded/ports.js';
import { RUN, billsFor, startBilling } from '../../support/billing.js';
import { billonce } from '../../support/cli.js';
import { waitUntil } from '../../support/wait.js';

const CONFIRM = 'payment_intents.confirm';
const rows = billsFor(7);
const PAGE = 2;

/** A run with its first page of charges held inside Stripe, and every other bill untried. */
async function midRun({ batched = false, ...options } = {}) {
  const env = { BILLONCE_PAGE_SIZE: String(PAGE) };
  const billing = await startBilling({ customers: rows.length, env, ...options });
  await billing.stripe.addFault({ kind: 'hold', operation: CONFIRM, times: PAGE });
  await billing.start(rows, { batched });
  await billing.held(PAGE);
  return billing;
}

const stateInLedger = (billing, state) => billing.until((status) => status.state === state);

/** Each way in which a person can give a command. */
const senders = {
  'the command line': async (billing, command) => {
    expect((await billing.cli([command, RUN.period])).exitCode).toBe(0);
  },
  'a bare signal': (billing, command) => billing.workflow().signal(command),
};

describe.each(Object.entries(senders))('from %s', (sender, send) => {
  const batched = sender === 'a bare signal';

  test('pause holds new charges until resume', async () => {
    const billing = await midRun({ batched });
    await send(billing, 'pause');
    await stateInLedger(billing, 'paused');
    await billing.stripe.releaseHeld();

    expect(await billing.wait()).toMatchObject({
      counts: { paid: 2, pending: 5 },
      personNeeded: true,
    });
    expect(await billing.stripe.payments()).toHaveLength(PAGE);

    await send(billing, 'resume');
    await stateInLedger(billing, 'finished');
    await billing.expectCharged(rows);
  });

  test('cancel records what is in flight, and a new run charges only the rest', async () => {
    const billing = await midRun({ batched });
    await send(billing, 'cancel');
    await stateInLedger(billing, 'cancelled');
    await billing.stripe.releaseHeld();

    expect((await billing.wait()).counts).toEqual({ paid: 2, cancelled: 5 });
    expect(await billing.stripe.payments()).toHaveLength(PAGE);
    await billing.workflow().result();
    expect((await billing.cli(['resume', RUN.period])).exitCode).toBe(2);

    expect((await billing.run(rows, { batched: true })).counts).toEqual({ paid: 7 });
    await billing.expectCharged(rows);
  });

  test("revoke kills the period's key, and a new approval mints another", async () => {
    const billing = await midRun({ batched });
    const { vault } = billing.connections;
    const { key_id } = await vault.mintGrantKey(`monthly:${RUN.period}`);
    await send(billing, 'revoke');
    await stateInLedger(billing, 'revoked');
    expect((await vault.getKey(key_id)).status).toBe('revoked');
    await billing.stripe.releaseHeld();

    expect((await billing.wait()).counts).toEqual({ paid: 2, cancelled: 5 });
    expect(await billing.stripe.payments()).toHaveLength(PAGE);

    expect((await billing.run(rows, { batched: true })).counts).toEqual({ paid: 7 });
    await billing.expectCharged(rows);
  });
});

test("the Temporal UI's Cancel button means cancel", async () => {
  const billing = await midRun();
  await billing.workflow().cancel();
  await stateInLedger(billing, 'cancelled');
  await billing.stripe.releaseHeld();

  await billing.workflow().result();

  expect((await billing.status()).counts).toEqual({ paid: 2, cancelled: 5 });
  expect(await billing.stripe.payments()).toHaveLength(PAGE);
});

test('a bill that was reserved before a pause is not charged after it', async () => {
  const billing = await startBilling({ customers: 1 });
  await billing.stripe.addFault({ kind: 'hold_reply', operation: 'payment_intents.create' });
  await billing.start(billsFor(1));
  await billing.held();

  await billing.command('pause');
  await billing.stripe.releaseHeld();

  expect((await billing.wait()).counts).toEqual({ pending: 1 });
  await billing.expectCharged([]);
});

test('revoke works with Temporal out of reach and no worker, and the run ends when they are back', async () => {
  const billing = await startBilling({ customers: 2, worker: false });
  await billing.start(billsFor(2));
  const nowhere = { ...billing.environment, TEMPORAL_ADDRESS: `127.0.0.1:${await freePort()}` };

  const revoked = await billonce(['revoke', RUN.period], nowhere);

  expect(revoked).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('The stop holds') });
  await expect(
    billing.connections.vault.mintGrantKey(`monthly:${RUN.period}`),
  ).rejects.toMatchObject({
    code: 'grant_closed',
  });
  await billing.startWorker();
  expect((await billing.wait()).counts).toEqual({ cancelled: 2 });
  await billing.expectCharged([]);
});

test('cancel cancels unpaid PaymentIntents, and goes on following a debit', async () => {
  const billing = await startBilling({
    customers: [
      { id: 'cus_0', paymentMethod: 'pm_card_visa_chargeDeclinedInsufficientFunds' },
      { id: 'cus_1', paymentMethod: 'pm_usBankAccount_processing' },
    ],
  });
  await billing.run(billsFor(2));

  await billing.command('cancel');

  expect((await billing.wait()).counts).toEqual({ cancelled: 1, processing: 1 });
  expect(await billing.stripe.paymentIntents({ customer: 'cus_0' })).toMatchObject([
    { status: 'canceled' },
  ]);
  expect((await billing.workflow().describe()).status.name).toBe('RUNNING');
});

test('a stop that comes while the workflow continues as new is not lost', async () => {
  const billing = await startBilling({
    customers: 40,
    env: { BILLONCE_PAGE_SIZE: '4' },
    worker: false,
  });
  const { BILLONCE_TASK_QUEUE: taskQueue } = billing.environment;
  // Started first with a short history, so that the approval joins this execution.
  const { workflowId } = billing.workflow();
  await billing.temporal.workflow.start('monthlyBilling', {
    workflowId,
    taskQueue,
    args: [{ ...RUN, historyLimit: 20 }],
  });
  await billing.start(billsFor(40), { batched: true });
  await billing.startWorker();

  let turns = 0;
  while (turns < 3) {
    await billing.workflow().signal('pause');
    await billing.until(({ state, idle }) => state === 'paused' && idle);
    const paid = (await billing.stripe.payments()).length;
    await billing.workflow().signal('resume');
    await waitUntil(async () => (await billing.stripe.payments()).length > paid);
    turns += 1;
  }

  await billing.workflow().result();
  await billing.expectCharged(billsFor(40));
  const executions = await billing.executions(`WorkflowType = 'monthlyBilling'`);
  expect(executions.length).toBeGreaterThan(3);
  expect(Math.max(...executions.map(({ historyLength }) => historyLength))).toBeLessThan(150);
});

test('a stop for a period that has no run is refused, so that a typing error is seen', async () => {
  const billing = await startBilling({ worker: false });
  const result = await billing.cli(['revoke', '2020-01']);
  expect(result).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('no run for 2020-01'),
  });
});
