import { expect, test } from 'vitest';
import { ledgerSchema } from '../../../core/ledger/schema.js';
import { migrate } from '../../../core/platform/migrations.js';
import { backUp, restore } from '../../support/backup.js';
import { RUN } from '../../support/billing.js';
import { waitUntil } from '../../support/wait.js';
import { PAST_EVERY_KEY, cards, startRefunding } from './rig.js';

async function paid(count, options) {
  const rig = await startRefunding(cards(count), options);
  await rig.charge();
  await rig.workflow().result();
  return rig;
}

test('a refund run killed midway and resumed after its keys expired refunds each payment once', async () => {
  const rig = await paid(5);
  await rig.stopWorkers();
  // Two refunds are made and never heard of, and two never reach Stripe.
  await rig.fault('hold_reply', 'cus_0');
  await rig.fault('hold_reply', 'cus_1');
  await rig.fault('unavailable', 'cus_2', 100);
  await rig.fault('unavailable', 'cus_3', 100);
  await rig.ask(['cus_0'], { amount: '1' });
  await rig.ask(['cus_2'], { amount: '2' });
  await rig.ask(['cus_1', 'cus_3', 'cus_4']);
  const worker = rig.spawnWorker();
  await rig.held(2);
  await rig.reach({ unknown: 4, succeeded: 1 });
  worker.kill('SIGKILL');
  await worker;
  await rig.refundWorkflow().terminate();
  const stalled = await rig.cli(['refund', RUN.period, '--status']);
  expect(stalled).toMatchObject({ exitCode: 3, stderr: expect.stringContaining('terminated') });
  await rig.stripe.clearFaults();
  await rig.stripe.advanceClock(PAST_EVERY_KEY);
  // The vault forgets its sends too, so only Stripe's lists tell what was made.
  await rig.stopVault();
  await rig.database.query('DROP SCHEMA billonce_vault CASCADE');
  await rig.startVault();

  await rig.ask(['cus_0'], { amount: '1' });
  await rig.ask(['cus_2'], { amount: '2' });
  await rig.ask(['cus_1', 'cus_3', 'cus_4']);
  await rig.startWorker();
  await rig.refundWorkflow().result();
  await rig.expectRefunded('cus_0 100', 'cus_1 1001', 'cus_2 200', 'cus_3 1003', 'cus_4 1004');
  expect((await rig.report()).counts).toEqual({ succeeded: 5 });
  expect((await rig.status()).counts).toEqual({ paid: 2, refunded: 3 });
});

test('lost replies and replayed errors end in one refund each, partial or whole', async () => {
  const faults = ['drop_reply', 'html_error', 'error_after', 'error_before', 'drop_request'];
  const rig = await paid(faults.length + 1, { env: { BILLONCE_PARTIAL_REFUND_WAIT: '2s' } });
  const strike = async () => {
    for (const [index, kind] of faults.entries()) {
      await rig.fault(kind, `cus_${index}`, kind.startsWith('error') ? 1 : 2);
    }
  };
  await strike();
  for (const index of faults.keys()) await rig.ask([`cus_${index}`], { amount: '1' });
  await rig.reach({ succeeded: 5 });
  const partials = faults.map((_, index) => `cus_${index} 100`);
  await rig.expectRefunded(...partials);

  await strike();
  await rig.fault('invalid_request', 'cus_5');
  await rig.ask();
  expect((await rig.reach({ succeeded: 10, failed: 1 })).personNeeded).toBe(true);
  await rig.refund();
  const rests = faults.map((_, index) => `cus_${index} ${900 + index}`);
  await rig.expectRefunded(...partials, ...rests, 'cus_5 1005');
  expect((await rig.stripe.stats()).faultsByKind).toMatchObject({ error_before: 2, drop_reply: 4 });
  expect((await rig.status()).counts).toEqual({ refunded: 6 });
});

test('a partial refund that Stripe finishes long after a 500 is not sent again meanwhile', async () => {
  const rig = await paid(1, { env: { BILLONCE_PARTIAL_REFUND_WAIT: '24h' } });
  const late = { kind: 'error_completed_later', operation: 'refunds.create', delayMs: 3_600_000 };
  await rig.stripe.addFault(late);
  await rig.ask(['cus_0'], { amount: '1' });
  await waitUntil(async () => {
    const { rows } = await rig.database.query('SELECT looks, status FROM billonce.refunds');
    return rows[0].looks >= 4 || rows[0].status === 'succeeded';
  });
  await rig.expectRefunded();

  await rig.stripe.advanceClock(3600);
  expect((await rig.refund(['cus_0'], { amount: '1' })).counts).toEqual({ succeeded: 1 });
  await rig.expectRefunded('cus_0 100');
});

test('an outage delays refunds and fails none, over several pages and turns of the workflow', async () => {
  const rig = await paid(4, { env: { BILLONCE_PAGE_SIZE: '2' } });
  const { BILLONCE_TASK_QUEUE: taskQueue } = rig.environment;
  await rig.stopWorkers();
  await rig.ask();
  await rig.refundWorkflow().terminate();
  await rig.stripe.configure({ rejectKeys: true });
  const { workflowId } = rig.refundWorkflow();
  const args = [{ ...RUN, historyLimit: 15 }];
  const first = await rig.temporal.workflow.start('refundPayments', {
    workflowId,
    taskQueue,
    args,
  });
  await rig.startWorker();
  await waitUntil(async () => (await rig.report()).exceptions.every(({ detail }) => detail));
  expect((await rig.report()).counts).toEqual({ waiting: 4 });

  await rig.stripe.configure({ rejectKeys: false });
  await first.result();
  await rig.expectRefunded('cus_0 1000', 'cus_1 1001', 'cus_2 1002', 'cus_3 1003');
  expect((await rig.refundWorkflow().describe()).runId).not.toBe(first.firstExecutionRunId);
});

test('after the ledger is restored or lost, the same commands refund nothing twice and miss nobody', async () => {
  const rig = await startRefunding(cards(3), { worker: false });
  await rig.start(rig.rows, { batched: true });
  const beforeAnyCharge = await backUp(rig);
  await rig.startWorker();
  await rig.workflow().result();
  const refundSome = async () => {
    await rig.refund(['cus_0'], { amount: '6' });
    await rig.refund(['cus_1']);
    await rig.refundWorkflow().result();
    await rig.stripe.advanceClock(PAST_EVERY_KEY);
  };
  await refundSome();

  await rig.stopVault();
  await rig.database.query('DROP SCHEMA billonce, billonce_vault CASCADE');
  await migrate(rig.database, ledgerSchema);
  await rig.startVault();
  await rig.charge();
  await rig.workflow().result();
  await expect(rig.ask(['cus_0'], { amount: '1' })).rejects.toThrow('--part 2');
  await refundSome();
  await rig.expectRefunded('cus_0 600', 'cus_1 1001');
  expect((await rig.report()).counts).toEqual({ succeeded: 1 });

  await restore(rig, beforeAnyCharge);
  await rig.refund();
  await rig.expectRefunded('cus_0 600', 'cus_0 400', 'cus_1 1001', 'cus_2 1002');
  await rig.expectCharged(rig.rows);
});
