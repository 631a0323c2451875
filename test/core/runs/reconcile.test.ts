import { expect, test } from 'vitest';
import { startRun } from '../../../core/plans/start.js';
import { RUN, billsFor, startBilling } from '../../support/billing.js';
import { directStripe } from '../../support/direct-stripe.js';

async function reconcile(billing) {
  const { exitCode, stdout } = await billing.cli(['reconcile', RUN.period, '--json']);
  const named = JSON.parse(stdout).differences.map(
    ({ customer, kind, recorded }) => `${customer} ${kind}${recorded ? ' (recorded)' : ''}`,
  );
  return { exitCode, named: named.sort() };
}

async function chargeElsewhere(billing, { customer, amount_minor }, metadata) {
  const stripe = directStripe(billing);
  const { invoice_settings } = await stripe.customers.retrieve(customer);
  return stripe.paymentIntents.create({
    customer,
    amount: Number(amount_minor),
    currency: 'usd',
    payment_method: invoice_settings.default_payment_method,
    confirm: true,
    off_session: true,
    metadata,
  });
}

test('reconcile names each difference, records what Stripe proves, and moves no money', async () => {
  const rows = billsFor(8);
  const billing = await startBilling({ customers: 8 });
  await billing.stripe.setBehaviour('cus_0', 'pm_card_authenticationRequired');
  await billing.stripe.setBehaviour('cus_1', 'pm_card_chargeDeclined');
  await billing.run(rows, { batched: true });
  expect(await reconcile(billing)).toEqual({ exitCode: 0, named: [] });
  await billing.stopWorkers();
  const bills = await Promise.all(rows.map(({ customer }) => billing.bill(customer)));

  await billing.stripe.payAsCustomer(bills[0].paymentIntent);
  await billing.database.query(`
    UPDATE billonce.bills SET version = version + 1, status = 'paid', due_at = NULL WHERE customer = 'cus_1';
    ALTER TABLE billonce.bills DISABLE TRIGGER record_moves;
    UPDATE billonce.bills SET amount_minor = 5 WHERE customer = 'cus_2';
    ALTER TABLE billonce.bills ENABLE TRIGGER record_moves`);
  const twin = await chargeElsewhere(billing, rows[3], { billonce_key: bills[3].key });
  await directStripe(billing).refunds.create({ payment_intent: bills[4].paymentIntent });
  await billing.stripe.dispute(bills[5].paymentIntent);
  await chargeElsewhere(billing, rows[6]);
  const books = await billing.stripe.payments();

  const left = [
    'cus_1 recorded_not_paid',
    'cus_1 vault_disagrees',
    'cus_2 wrong_amount',
    'cus_6 look_alike',
  ];
  expect(await reconcile(billing)).toEqual({
    exitCode: 3,
    named: [
      ...left,
      'cus_0 paid_not_recorded (recorded)',
      'cus_3 paid_twice',
      'cus_4 refunded_outside (recorded)',
      'cus_5 disputed (recorded)',
    ].sort(),
  });
  expect(await billing.stripe.payments()).toEqual(books);
  expect(await billing.status()).toMatchObject({
    counts: { paid: 6, refunded: 1, disputed: 1 },
    personNeeded: true,
  });

  await directStripe(billing).refunds.create({ payment_intent: twin.id });
  expect((await reconcile(billing)).named).toEqual(left);
});

test('a run reconciles itself before it ends', async () => {
  const billing = await startBilling({ customers: 1 });
  const { id } = await billing.plan(billsFor(1));
  await billing.stripe.addFault({ kind: 'hold', operation: 'payment_intents.confirm' });
  const running = billing.cli(['run', '--plan', id, '--yes']);
  await billing.held();
  await chargeElsewhere(billing, billsFor(1)[0]);
  await billing.stripe.releaseHeld();

  const { exitCode, stdout } = await running;

  expect(stdout).toMatch(/1 difference from Stripe.*billonce reconcile/);
  expect(exitCode).toBe(3);
});

test('a plan is refused if its customers have been billed elsewhere since it was made', async () => {
  const billing = await startBilling({ customers: 3, worker: false });
  const [sameAmount, sameInvoice, paidByHand] = billsFor(3).map((row) => ({
    ...row,
    reference: `INV-${row.customer}`,
  }));
  const plans = [];
  for (const [place, row] of [
    billsFor(1)[0],
    { ...sameInvoice, amount_minor: '700' },
    paidByHand,
  ].entries()) {
    plans.push(await billing.plan([row], { series: `early-${place}` }));
  }
  await billing.start([sameAmount, sameInvoice]);
  await chargeElsewhere(billing, paidByHand);

  for (const [place, { id }] of plans.entries()) {
    await expect(startRun(billing.connections, id)).rejects.toThrow(`elsewhere for cus_${place}.`);
  }
});
