import { expect, test } from 'vitest';
import { examineStripe } from '../../../core/doctor/stripe.js';
import { readStripeBilling } from '../../../core/stripe/billing.js';
import { retrieveCustomer } from '../../../core/stripe/customers.js';
import { startInstallation } from '../../support/installation.js';
import { STRIPE_KEY } from '../../support/services.js';

async function startReading() {
  const installation = await startInstallation({ customers: 2 });
  const gateway = await installation.connections.gateway();
  async function read() {
    const debts = [];
    const warnings = [];
    for await (const page of readStripeBilling(gateway)) {
      if ('warning' in page) warnings.push(page.warning);
      else debts.push(...page);
    }
    return {
      debts,
      warnings,
      amounts: Object.fromEntries(debts.map((debt) => [debt.id, debt.amountsMinor])),
    };
  }
  return { ...installation, gateway, read };
}

test('lists open invoices and live subscriptions, with each amount that a row might have', async () => {
  const { stripe, gateway, read } = await startReading();
  const customer = 'cus_0';
  await stripe.putInvoice({
    id: 'in_open',
    customer,
    number: 'EX-1',
    currency: 'eur',
    totalMinor: 900,
    creditedMinor: 100,
    paidMinor: 350,
  });
  for (const status of ['draft', 'paid', 'void', 'uncollectible']) {
    await stripe.putInvoice({ customer, totalMinor: 1, status });
  }
  const items = [
    { unitAmountMinor: 2000, quantity: 3 },
    { unitAmountMinor: 500, quantity: 11, packSize: 10 },
    { unitAmountMinor: 7, metered: true },
  ];
  await stripe.putSubscription({
    id: 'sub_taxed',
    customer,
    items,
    latestInvoice: { totalMinor: 8400 },
  });
  await stripe.putSubscription({
    id: 'sub_tiered',
    customer,
    status: 'past_due',
    items: [{ unitAmountMinor: null }],
    latestInvoice: { totalMinor: 1234 },
  });
  await stripe.putSubscription({
    id: 'sub_trial',
    customer,
    status: 'trialing',
    items,
    latestInvoice: { totalMinor: 0 },
  });
  for (const status of ['canceled', 'incomplete_expired', 'paused']) {
    await stripe.putSubscription({ customer, items, status });
  }

  const { debts, amounts, warnings } = await read();
  expect(amounts).toEqual({
    in_open: [450, 800, 900],
    sub_taxed: [7000, 8400],
    sub_tiered: [1234],
    sub_trial: [7000],
  });
  expect(debts[0]).toMatchObject({ customer, kind: 'invoice', number: 'EX-1', currency: 'eur' });
  expect(warnings).toEqual([]);

  await stripe.setBalance('cus_0', -250, 'eur');
  await stripe.setBalance('cus_1', 250);
  expect((await retrieveCustomer(gateway, 'cus_0')).credit).toEqual({
    amountMinor: 250,
    currency: 'eur',
  });
  expect((await retrieveCustomer(gateway, 'cus_1')).credit).toBeNull();
});

test('costs a call for each hundred', async () => {
  const { stripe, read } = await startReading();
  for (let count = 1; count <= 150; count++)
    await stripe.putInvoice({ customer: 'cus_1', totalMinor: count });
  const before = (await stripe.requests()).length;
  expect((await read()).debts).toHaveLength(150);
  const calls = (await stripe.requests()).slice(before).map(({ operation }) => operation);
  expect(calls).toEqual(['invoices.list', 'invoices.list', 'subscriptions.list']);
});

test('a key that may not read a list gets a warning, and a revoked one does not', async () => {
  const { stripe, gateway, connections, environment, read } = await startReading();
  await stripe.putInvoice({ id: 'in_1', customer: 'cus_0', totalMinor: 900 });
  await stripe.putSubscription({
    id: 'sub_1',
    customer: 'cus_0',
    items: [{ unitAmountMinor: 2000 }],
    latestInvoice: { totalMinor: 2400 },
  });

  await stripe.setKey(STRIPE_KEY, { denied: ['invoices'] });
  expect(await read()).toMatchObject({
    amounts: { sub_1: [2000] },
    warnings: [expect.stringContaining('may not read invoices')],
  });
  await stripe.setKey(STRIPE_KEY, { denied: ['subscriptions'] });
  expect(await read()).toMatchObject({
    amounts: { in_1: [900] },
    warnings: [expect.stringContaining('may not read subscriptions')],
  });
  expect(await retrieveCustomer(gateway, 'cus_0')).toMatchObject({ id: 'cus_0' });

  const verdicts = {};
  const exam = { check: async (name, judge) => (verdicts[name] = await judge()) };
  await examineStripe(exam, connections.vault, environment.BILLONCE_VAULT_URL, Promise.resolve());
  expect(verdicts['stripe permissions']).toMatchObject({
    status: 'warning',
    detail: 'the key may not read subscriptions',
  });

  await stripe.setKey(STRIPE_KEY, { revoked: true });
  await expect(read()).rejects.toThrow('Stripe rejected the key');
});
