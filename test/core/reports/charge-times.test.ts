import { expect, test } from 'vitest';
import { JANUARY, invoice, startLedger } from './rig.js';

const RUN = { series: 'monthly', period: JANUARY };

async function timesOf(ledger) {
  const [{ charge }] = await ledger.stripe.payments();
  const { created } = await ledger.outside.charges.retrieve(charge);
  const [{ paid_at: reported }] = await ledger.reportedRows();
  return [reported, new Date(created * 1000).toISOString()];
}

test("a debit is reported at its charge's time, though it settles days later", async () => {
  const ledger = await startLedger([{ id: 'cus_a', paymentMethod: 'pm_usBankAccount_success' }]);
  await ledger.bill([invoice('cus_a', '10.00', 'INV-1')], { daysAgo: 5 });
  await ledger.installation.drive(RUN);

  const [reported, charged] = await timesOf(ledger);
  expect(reported).toBe(charged);
});

test("a card's time is by Stripe's clock, at no extra call", async () => {
  const ledger = await startLedger(1);
  await ledger.approve(await ledger.plan([invoice('cus_0', '10.00', 'INV-1')]));
  await ledger.stripe.advanceClock(3600);
  await ledger.installation.drive(RUN, { finish: false });
  expect(await ledger.stripe.requests({ operation: 'payment_intents.retrieve' })).toEqual([]);

  const [reported, charged] = await timesOf(ledger);
  expect(reported).toBe(charged);
});

test('the confirm of a bill from release 0.1.0 asks for no more than that release did', async () => {
  const ledger = await startLedger(1);
  await ledger.approve(await ledger.plan([invoice('cus_0', '10.00', 'INV-1')]));
  await ledger.query(`UPDATE billonce.bills SET details = details - 'invoices'`);
  await ledger.installation.drive(RUN);

  const [{ paymentIntent, paymentMethod }] = await ledger.stripe.payments();
  const [{ idempotencyKey }] = await ledger.stripe.requests({
    operation: 'payment_intents.confirm',
  });
  const parameters = { payment_method: paymentMethod, off_session: true };
  const resent = await ledger.outside.paymentIntents.confirm(paymentIntent, parameters, {
    idempotencyKey,
  });
  expect(resent.lastResponse.headers['idempotent-replayed']).toBe('true');
});
