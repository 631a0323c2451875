import { describe, expect, test } from 'vitest';
import { TERMINATED } from '../../../core/ledger/runs.js';
import { wakeRun } from '../../../core/runs/workflow.js';
import { RUN, billsFor, startBilling } from '../../support/billing.js';
import { waitUntil } from '../../support/wait.js';

const CONFIRM = 'payment_intents.confirm';
const rows = billsFor(6);

/** A run whose first two charges have been made, with their replies held back. */
async function midRun(options = {}) {
  const billing = await startBilling({
    customers: 6,
    env: { BILLONCE_PAGE_SIZE: '2' },
    ...options,
  });
  await billing.stripe.addFault({ kind: 'hold_reply', operation: CONFIRM, times: 2 });
  await billing.start(rows, { batched: options.batched ?? true });
  return billing;
}

async function expectFinished(billing) {
  const status = await billing.until(({ state }) => state === 'finished');
  expect(status).toMatchObject({ counts: { paid: 6 }, reconciliation: { remaining: 0 } });
  await billing.expectCharged(rows);
}

test('a terminated run counts as paused: no wake restarts it, and resume does', async () => {
  const billing = await midRun({ batched: false });
  await billing.held(2);
  await billing.workflow().terminate();
  await billing.stripe.releaseHeld();

  const status = await billing.cli(['status', RUN.period]);
  expect(status).toMatchObject({
    exitCode: 3,
    stdout: expect.stringContaining(`paused (${TERMINATED})`),
  });
  await wakeRun(billing.temporal, billing.connections.settings, RUN);
  await billing.until(({ state, idle, counts }) => state === 'paused' && idle && counts.paid === 2);
  expect(await billing.stripe.payments()).toHaveLength(2);

  await billing.command('resume');
  await expectFinished(billing);
});

test.each([
  ['the parent', []],
  ['a child', ['cus_0', 'attempt-1']],
])('resetting %s to its start charges nobody again', async (_, within) => {
  const billing = await startBilling({ customers: 6 });
  await billing.run(rows, { batched: within.length === 0 });
  await billing.workflow().result();
  await billing.stripe.advanceClock(25 * 3600);
  const { workflowId } = billing.workflow(RUN, ...within);
  const { events } = await billing.workflow(RUN, ...within).fetchHistory();

  await billing.temporal.workflowService.resetWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId },
    workflowTaskFinishEventId: events.find((event) => event.workflowTaskCompletedEventAttributes)
      .eventId,
    requestId: crypto.randomUUID(),
  });

  await billing.workflow(RUN, ...within).result();
  await expectFinished(billing);
});

test('a worker that is frozen past its timeout and then woken charges nobody again', async () => {
  const billing = await midRun({ worker: false });
  const frozen = billing.spawnWorker();
  await billing.held(2);
  frozen.kill('SIGSTOP');
  await billing.stripe.releaseHeld();
  await billing.startWorker();
  await expectFinished(billing);
  await billing.stripe.advanceClock(25 * 3600);

  frozen.kill('SIGCONT');
  frozen.kill('SIGTERM');

  expect((await frozen).exitCode).toBe(0);
  await expectFinished(billing);
});

describe('an outage delays a run, and fails no bill', () => {
  const faulted = (billing) =>
    waitUntil(
      async () =>
        (await billing.database.query('SELECT FROM billonce.bills WHERE faults > 0')).rowCount,
    );

  test('Stripe', async () => {
    const billing = await midRun();
    await billing.held(2);
    await billing.stripe.addFault({ kind: 'unavailable', probability: 1 });
    await billing.stripe.releaseHeld();
    await faulted(billing);

    await billing.stripe.clearFaults();

    await expectFinished(billing);
  });

  test('the vault', async () => {
    const billing = await midRun();
    await billing.held(2);
    const stopped = billing.stopVault();
    await billing.stripe.releaseHeld();
    await stopped;
    await waitUntil(async () => {
      const { raw } = await billing.workflow().describe();
      return raw.pendingActivities.some(({ attempt }) => attempt > 1);
    });

    await billing.startVault();

    await expectFinished(billing);
  });

  test('a read-only ledger, during which no charge leaves', async () => {
    let failures = 0;
    const decorate = (activities) => ({
      ...activities,
      reserve: (ticket) =>
        activities.reserve(ticket).catch((error) => (failures++, Promise.reject(error))),
    });
    const billing = await startBilling({ customers: 6, decorate });
    await billing.stripe.addFault({
      kind: 'hold_reply',
      operation: 'payment_intents.create',
      times: 6,
    });
    await billing.start(rows);
    await billing.held(6);
    // The ledger alone, so that it is not the vault's own database that stops the charges.
    await billing.database.query(`
      CREATE FUNCTION read_only() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE read_only_sql_transaction; END';
      CREATE TRIGGER read_only BEFORE INSERT OR UPDATE ON billonce.bills EXECUTE FUNCTION read_only();
      CREATE TRIGGER read_only BEFORE INSERT OR UPDATE ON billonce.attempts EXECUTE FUNCTION read_only()`);
    await billing.stripe.releaseHeld();
    await waitUntil(() => failures >= 18);
    await billing.expectCharged([]);

    await billing.database.query('DROP FUNCTION read_only CASCADE');

    await expectFinished(billing);
  });
});

test('a rejected Stripe key halts the run once, with its reason', async () => {
  const billing = await midRun();
  await billing.held(2);
  await billing.stripe.configure({ rejectKeys: true });
  await billing.stripe.releaseHeld();

  expect(await billing.wait()).toMatchObject({
    state: 'halted',
    reason: expect.stringContaining('Stripe rejected the key'),
    counts: { paid: 2, pending: 4 },
  });
  const halts = await billing.database.query(
    `SELECT FROM billonce.run_events WHERE action = 'halted'`,
  );
  expect(halts.rowCount).toBe(1);

  await billing.stripe.configure({ rejectKeys: false });
  await billing.command('resume');
  await expectFinished(billing);
});
