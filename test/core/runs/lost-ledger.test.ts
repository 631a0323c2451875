import { expect, test } from 'vitest';
import { RESTORED } from '../../../core/ledger/runs.js';
import { ledgerSchema } from '../../../core/ledger/schema.js';
import { migrate } from '../../../core/platform/migrations.js';
import { wakeRun } from '../../../core/runs/workflow.js';
import { backUp, restore } from '../../support/backup.js';
import { RUN, billsFor, startBilling } from '../../support/billing.js';
import { directStripe } from '../../support/direct-stripe.js';

const DECLINES = 'pm_card_visa_chargeDeclinedInsufficientFunds';
const PAST_EVERY_KEY = 3 * 86_400;

async function loseEverything(billing) {
  await billing
    .workflow()
    .terminate()
    .catch(() => undefined);
  await billing.stopVault();
  await billing.database.query('DROP SCHEMA billonce, billonce_vault CASCADE');
  await billing.stripe.advanceClock(PAST_EVERY_KEY);
  await migrate(billing.database, ledgerSchema);
  await billing.startVault();
}

test('with the ledger and the vault empty, earlier payments and refunds are adopted first', async () => {
  const billing = await startBilling({
    customers: [
      { id: 'cus_0' },
      { id: 'cus_1' },
      { id: 'cus_2', paymentMethod: 'pm_usBankAccount_processing' },
      { id: 'cus_3', paymentMethod: DECLINES },
      { id: 'cus_4' },
      { id: 'cus_5' },
    ],
  });
  // An abandoned create lies beside cus_0's payment.
  await billing.stripe.addFault({
    kind: 'error_after',
    operation: 'payment_intents.create',
    customer: 'cus_0',
  });
  await billing.run(billsFor(5), { batched: true });
  const declined = (await billing.bill('cus_3')).paymentIntent;
  await directStripe(billing).refunds.create({
    payment_intent: (await billing.bill('cus_1')).paymentIntent,
  });
  await loseEverything(billing);

  const rows = billsFor(6).map((row) =>
    row.customer === 'cus_4' ? { ...row, amount_minor: '1500' } : row,
  );
  const status = await billing.run(rows, { batched: true });

  expect(status.counts).toEqual({ paid: 3, refunded: 1, processing: 1, retrying: 1, held: 1 });
  await billing.expectCharged(billsFor(6).filter(({ customer }) => customer !== 'cus_3'));
  expect((await billing.bill('cus_3')).paymentIntent).toBe(declined);
  const abandoned = await billing.stripe.paymentIntents({ customer: 'cus_0' });
  expect(abandoned.map(({ status }) => status).sort()).toEqual(['canceled', 'succeeded']);
});

/** A backup from before any charge, and a run that has since charged all but one bill. */
async function runAfterBackup() {
  const customers = [{ id: 'cus_0' }, { id: 'cus_1' }, { id: 'cus_2', paymentMethod: DECLINES }];
  const billing = await startBilling({ customers, worker: false });
  await billing.start(billsFor(3), { batched: true });
  const backup = await backUp(billing);
  await billing.startWorker();
  await billing.wait();
  await billing.stripe.advanceClock(PAST_EVERY_KEY);
  return { billing, backup };
}

test('an open workflow that finds the ledger restored halts for a fresh approval', async () => {
  const { billing, backup } = await runAfterBackup();
  await restore(billing, backup);
  await wakeRun(billing.temporal, billing.connections.settings, RUN);

  const status = await billing.until(
    ({ state, idle, counts }) => state === 'halted' && idle && !counts.unknown,
  );

  expect(status).toMatchObject({ reason: RESTORED, counts: { paid: 2, retrying: 1 } });
  expect((await billing.cli(['resume', RUN.period])).exitCode).toBe(2);
  expect((await billing.run(billsFor(3), { batched: true })).state).toBe('active');
  await billing.expectCharged(billsFor(2));
});

test('with the workflow lost too, resume adopts what the restored ledger has forgotten', async () => {
  const { billing, backup } = await runAfterBackup();
  await billing.workflow().terminate();
  await restore(billing, backup);

  await billing.command('resume');

  expect((await billing.wait()).counts).toEqual({ paid: 2, retrying: 1 });
  await billing.expectCharged(billsFor(2));
});

test('a restore under a page that is in flight lets that page charge nothing', async () => {
  let restoreOnce;
  let restored = false;
  // The page is run twice, as after a crash, with the restore between and no survey.
  const decorate = (activities) => ({
    ...activities,
    collectBatch: async (page) => {
      await restoreOnce?.(() => activities.collectBatch(page));
      return activities.collectBatch(page);
    },
  });
  const billing = await startBilling({ customers: 3, decorate });
  restoreOnce = async (collect) => {
    restoreOnce = undefined;
    const backup = await backUp(billing);
    await collect();
    await billing.stripe.advanceClock(PAST_EVERY_KEY);
    await restore(billing, backup);
    restored = true;
  };
  await billing.start(billsFor(3), { batched: true });

  await billing.workflow().result();

  expect(restored).toBe(true);
  await billing.expectCharged(billsFor(3));
  expect((await billing.status()).counts).toEqual({ paid: 3 });
});
