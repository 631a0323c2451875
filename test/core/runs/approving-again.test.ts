import { expect, test } from 'vitest';
import { findRun } from '../../../core/ledger/runs.js';
import { RUN, billsFor, startBilling } from '../../support/billing.js';
import { waitUntil } from '../../support/wait.js';

test('a small file run beside a paused run charges nobody, shows all that it approves, and keeps --batched', async () => {
  const billing = await startBilling({ customers: 3, worker: false });
  await billing.start(billsFor(2), { batched: true });
  await billing.command('pause');
  await billing.startWorker();
  const file = await billing.csv(billsFor(1, 2));

  const result = await billing.cli(['run', file, '--period', RUN.period, '--yes']);

  expect(result.exitCode).toBe(3);
  expect(result.stderr).toContain('this approves 3 bills, 30.03 USD');
  expect(result.stderr).toContain(`Nothing is charged until: billonce resume ${RUN.period}`);
  expect(await findRun(billing.database, RUN)).toMatchObject({ state: 'paused', batched: true });
  await billing.expectCharged([]);
});

test('an approval does not restart a run whose workflow was terminated', async () => {
  const customers = [{ id: 'cus_0', paymentMethod: 'pm_card_chargeDeclined' }, { id: 'cus_1' }];
  const billing = await startBilling({ customers });
  await billing.run(billsFor(1), { batched: true });
  await billing.workflow().terminate();

  expect(await billing.run(billsFor(2))).toMatchObject({ state: 'paused' });
  await billing.expectCharged([]);
});

/** Debits that are on their way, and that `failDebits` fails before giving each customer a good card. */
async function withDebits(rows) {
  const paymentMethod = 'pm_usBankAccount_insufficientFunds';
  const customers = rows.map(({ customer }) => ({ id: customer, paymentMethod }));
  const billing = await startBilling({ customers });
  await billing.run(rows, { batched: true });
  async function failDebits() {
    await billing.stripe.advanceClock(7 * 86_400);
    for (const { id } of customers)
      await billing.stripe.setDefaultPaymentMethod(id, 'pm_card_visa');
    await billing.cli(['reconcile', RUN.period]);
    await billing.cli(['retry', RUN.period]);
    await billing.workflow().signal('wake');
  }
  return { billing, failDebits };
}

test('a later approval outranks a cancel that waits for a debit to fail, and a skip stays', async () => {
  const [same, skipped, leftOut] = billsFor(3);
  const { billing, failDebits } = await withDebits([same, skipped, leftOut]);
  await billing.cli(['skip', RUN.period, 'cus_1', '--reason', 'waived', '--wait', '0']);
  await billing.command('cancel');
  await waitUntil(async () => (await billing.bill('cus_0')).closing);

  await billing.run([same, skipped]);
  await failDebits();

  const { counts } = await billing.until(({ state }) => state === 'finished');
  expect(counts).toEqual({ paid: 1, skipped: 1, cancelled: 1 });
  await billing.expectCharged([same]);
});

test('an amount that was lowered or zeroed during its debit is not tried again when that fails', async () => {
  const [first, second] = billsFor(2);
  const { billing, failDebits } = await withDebits([first, second]);
  const rows = [
    { ...first, amount_minor: '900' },
    { ...second, amount_minor: '0' },
  ];

  await billing.run(rows);
  await failDebits();
  await billing.until(({ counts }) => !counts.processing && !counts.retrying && !counts.unknown);
  await billing.expectCharged([]);
  await billing.cli(['release', RUN.period, '--yes', '--wait', '3m']);

  await billing.expectCharged([rows[0]]);
});
