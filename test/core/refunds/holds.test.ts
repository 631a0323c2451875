import { join } from 'node:path';
import { expect, test } from 'vitest';
import { refundGrantId } from '../../../core/domain/refund.js';
import { refreshPayment } from '../../../core/reconciliation/refresh-bill.js';
import { previewRefunds } from '../../../core/refunds/preview.js';
import { startRefunds } from '../../../core/refunds/refund.js';
import { wakeRun } from '../../../core/runs/workflow.js';
import { describeServices, stopServices } from '../../../embedded/services.js';
import { RUN } from '../../support/billing.js';
import { billonce } from '../../support/cli.js';
import { directStripe } from '../../support/direct-stripe.js';
import { waitUntil } from '../../support/wait.js';
import { BY, cards, startRefunding } from './rig.js';

async function paid(count) {
  const rig = await startRefunding(cards(count));
  await rig.charge();
  await rig.workflow().result();
  return {
    ...rig,
    async refundOutside(customer, amount) {
      const { paymentIntent: payment_intent } = await rig.bill(customer);
      return (await directStripe(rig).refunds.create({ payment_intent, amount })).id;
    },
    /** The ledger refuses to commit such a change to a refund. */
    failOn: (change, condition) =>
      rig.database.query(`
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$
          BEGIN RAISE check_violation USING MESSAGE = 'a planted fault'; END $$;
        CREATE CONSTRAINT TRIGGER fail AFTER ${change} ON billonce.refunds INITIALLY DEFERRED
          FOR EACH ROW WHEN (${condition}) EXECUTE FUNCTION fail()`),
    mend: () => rig.database.query('DROP FUNCTION fail CASCADE'),
  };
}

test('a partial refund that equals one made outside waits for a person to tell them apart', async () => {
  const rig = await paid(3);
  const refund = (...args) => rig.cli(['refund', RUN.period, ...args]);
  const first = await rig.refundOutside('cus_0', 200);
  const refused = await refund('cus_0', '--amount', '2', '--yes');
  await rig.expectRefunded('cus_0 200');
  expect(refused).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(`--in-addition-to ${first}`),
  });
  await expect(rig.ask(['cus_0'], { amount: '2', inAdditionTo: ['re_typo'] })).rejects.toThrow(
    're_typo',
  );
  const further = await refund('cus_0', '--amount', '2', '--yes', '--in-addition-to', first);
  expect(further.stderr).toMatch(new RegExp(`cus_0 .* 2\\.00 USD .*outside billonce +${first}`));
  await rig.refund(['cus_0'], { amount: '2' });
  await rig.expectRefunded('cus_0 200', 'cus_0 200');

  // Support steps in while one refund is queued, and while Stripe answers another with a 500.
  await rig.stopWorkers();
  await rig.ask(['cus_1'], { amount: '3' });
  await rig.ask(['cus_2'], { amount: '4' });
  await rig.refundOutside('cus_1', 300);
  await rig.fault('hold_reply', 'cus_2');
  await rig.fault('error_before', 'cus_2');
  await rig.startWorker();
  await rig.held();
  const second = await rig.refundOutside('cus_2', 400);
  await rig.stripe.clearFaults();
  await rig.refundWorkflow().result();
  const made = ['cus_0 200', 'cus_0 200', 'cus_1 300', 'cus_2 400'];
  await rig.expectRefunded(...made);
  expect(await rig.report()).toMatchObject({ counts: { held: 2 }, personNeeded: true });
  const { data } = await rig.connections.vault.listGrantBills(refundGrantId(RUN), { limit: 10 });
  expect(data.map(({ customer }) => customer)).not.toContain('cus_1');

  await rig.refund(['cus_2'], { amount: '4', inAdditionTo: [second] });
  await rig.expectRefunded(...made, 'cus_2 400');
  expect((await refund('cus_1', '--drop-held')).exitCode).toBe(0);
  expect((await rig.report()).counts).toEqual({ succeeded: 2, dropped: 1 });
});

test('a preview starts no service, and an approval that fails refunds nobody', async () => {
  const rig = await paid(2);
  const { vault } = rig.connections;
  const embedded = {
    ...rig.environment,
    TEMPORAL_ADDRESS: undefined,
    BILLONCE_HOME: join(rig.folder, 'home'),
  };
  const unasked = await billonce(['refund', RUN.period], embedded);
  const started = describeServices(embedded);
  await stopServices(embedded);
  expect.soft(started).toEqual({});
  expect.soft(unasked).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('20.01 USD') });

  await vault.closeGrant(refundGrantId(RUN));
  const before = await vault.getGrant(refundGrantId(RUN));
  await rig.failOn('INSERT', 'true');
  await expect(rig.ask(['cus_0'])).rejects.toThrow('a planted fault');
  expect(await vault.getGrant(refundGrantId(RUN))).toEqual(before);
  await rig.mend();

  const preview = await previewRefunds(await rig.connections.context(), {
    ...RUN,
    customers: ['cus_0'],
  });
  await rig.stopVault();
  await expect(startRefunds(rig.connections, preview, BY)).rejects.toThrow('No vault answered');
  await rig.startVault();
  await rig.refund(['cus_1']);
  await rig.expectRefunded('cus_1 1001');
  expect((await rig.report()).counts).toEqual({ succeeded: 1, stopped: 1 });
});

test('a bug holds its own refund with the reason, and the others are made', async () => {
  const rig = await paid(3);
  await rig.failOn('UPDATE', `new.status = 'succeeded' AND new.amount_minor = 1001`);
  await rig.ask();
  const { exceptions } = await rig.reach({ succeeded: 2, held: 1 });
  expect(exceptions).toMatchObject([
    { customer: 'cus_1', detail: expect.stringContaining('a planted fault') },
  ]);
  await rig.refundWorkflow().result();
  await rig.mend();
  expect((await rig.refund()).counts).toEqual({ succeeded: 3 });
  await rig.expectRefunded('cus_0 1000', 'cus_1 1001', 'cus_2 1002');
});

test('approving the file again outranks the refunds that wait for its debits', async () => {
  const rig = await startRefunding(Array(4).fill('pm_usBankAccount_success'), {
    env: { BILLONCE_POLL_INTERVAL: '2s' },
  });
  await rig.charge();
  await rig.refund(['cus_1']);
  await rig.refund();
  // cus_1 was named, cus_2 now owes another amount, and cus_3 is left out.
  const [same, named, other] = rig.rows;
  await rig.run([same, named, { ...other, amount_minor: '900' }], { batched: true });

  await rig.stripe.advanceClock(5 * 86_400);
  const books = await rig.connections.context();
  for (const { customer } of rig.rows) await refreshPayment(books, (await rig.bill(customer)).key);
  await wakeRun(rig.temporal, rig.connections.settings, RUN);
  await waitUntil(async () => {
    const { counts } = await rig.report();
    return !counts.waiting && !counts.unknown;
  });
  await rig.expectCharged(rig.rows);
  await rig.expectRefunded('cus_1 1001', 'cus_2 1002', 'cus_3 1003');
});
