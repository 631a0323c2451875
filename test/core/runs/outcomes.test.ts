import { expect, test } from 'vitest';
import { RUN, billsFor, startBilling } from '../../support/billing.js';

test.each([false, true])(
  'each kind of answer lands in its status (batched: %s)',
  async (batched) => {
    const methods = {
      paid: 'pm_card_visa',
      retrying: 'pm_card_visa_chargeDeclinedInsufficientFunds',
      stolen: 'pm_card_visa_chargeDeclinedStolenCard',
      authenticate: 'pm_card_authenticationRequired',
      debit: 'pm_usBankAccount_processing',
      methodless: null,
    };
    const billing = await startBilling({
      customers: [
        ...Object.entries(methods).map(([name, paymentMethod]) => ({
          id: `cus_${name}`,
          paymentMethod,
        })),
        { id: 'cus_deleted', deleted: true },
        { id: 'cus_free' },
      ],
    });
    const row = (name, amount = '1000') => ({
      customer: `cus_${name}`,
      amount_minor: amount,
      currency: 'usd',
    });
    const rows = [...Object.keys(methods), 'deleted', 'nobody'].map((name) => row(name));

    const status = await billing.run([...rows, row('free', '0')], { batched });

    await billing.expectCharged([row('paid'), row('debit')]);
    expect(status.counts).toEqual({
      paid: 1,
      retrying: 1,
      needs_customer: 3,
      processing: 1,
      held: 2,
      skipped: 1,
    });
    expect(status.totals.usd).toMatchObject({ paid: 1000, needs_customer: 3000, held: 2000 });
    expect(
      Object.fromEntries(status.exceptions.map((bill) => [bill.customer, bill.reason])),
    ).toEqual({
      cus_retrying: 'insufficient_funds',
      cus_stolen: 'stolen_card: a new payment method is needed',
      cus_authenticate: 'authentication_required: the customer must authenticate the payment',
      cus_methodless: 'the customer has no default payment method',
      cus_deleted: expect.any(String),
      cus_nobody: expect.any(String),
    });
    expect(status.personNeeded).toBe(true);
  },
);

test('a bill that Stripe rejects fails alone, and a corrected file collects it', async () => {
  const billing = await startBilling({ customers: 3 });
  const [bad, ...good] = billsFor(3);
  await billing.stripe.addFault({
    kind: 'invalid_request',
    operation: 'payment_intents.create',
    customer: 'cus_0',
  });

  expect((await billing.run([bad, ...good])).counts).toEqual({ paid: 2, failed: 1 });
  await billing.expectCharged(good);

  const corrected = [{ ...bad, amount_minor: '900' }, ...good];
  expect((await billing.run(corrected)).counts).toEqual({ paid: 3 });
  await billing.expectCharged(corrected);
});

test('a payment names its bill, and the workflow ends when every bill is final', async () => {
  const billing = await startBilling({ customers: 1 });
  const row = { ...billsFor(1)[0], reference: 'INV-1', description: 'Pro plan' };

  expect((await billing.run([row])).state).toBe('finished');

  await billing.workflow().result();
  expect(await billing.stripe.payments()).toMatchObject([
    {
      description: 'Pro plan',
      metadata: {
        billonce_key: (await billing.bill('cus_0')).key,
        billonce_period: RUN.period,
        billonce_references: 'INV-1',
      },
    },
  ]);
  const { requestsByOperation } = await billing.stripe.stats();
  expect(requestsByOperation).toMatchObject({
    'payment_intents.create': 1,
    'payment_intents.confirm': 1,
  });
});
