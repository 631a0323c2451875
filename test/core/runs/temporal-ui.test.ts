import { expect, test } from 'vitest';
import { RUN, STRIPE_KEY, billsFor, startBilling } from '../../support/billing.js';
import { waitUntil } from '../../support/wait.js';

/** Every string and payload of a history, as text. */
function textOf(value) {
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  if (typeof value === 'object' && value !== null)
    return Object.values(value).map(textOf).join('\n');
  return String(value);
}

test('no key, token or personal detail reaches a history, even through errors', async () => {
  const billing = await startBilling({
    customers: [
      { id: 'cus_0', email: 'private@example.com' },
      { id: 'cus_1', paymentMethod: 'pm_card_authenticationRequired' },
      { id: 'cus_2' },
    ],
  });
  const operation = 'payment_intents.confirm';
  await billing.stripe.addFault({ kind: 'error_after', operation, customer: 'cus_2' });
  const rows = billsFor(4).map((row) => ({ ...row, description: 'A private matter' }));
  await billing.run(rows.slice(0, 3));
  // Stripe's answer to a rejected key quotes the key.
  await billing.stripe.addCustomers([{ id: 'cus_3' }]);
  await billing.stripe.addFault({ kind: 'hold_reply', operation: 'payment_intents.create' });
  await billing.start(rows);
  await billing.held();
  await billing.stripe.configure({ rejectKeys: true });
  await billing.stripe.releaseHeld();
  expect(await billing.wait()).toMatchObject({
    state: 'halted',
    reason: expect.stringContaining('rejected'),
  });

  const executions = await waitUntil(async () => {
    const listed = await billing.executions();
    return listed.some(({ workflowId }) => workflowId.includes('cus_3')) && listed;
  });
  const histories = await Promise.all(
    executions.map(({ workflowId, runId }) =>
      billing.temporal.workflow.getHandle(workflowId, runId).fetchHistory(),
    ),
  );

  const text = textOf(histories);
  expect(text).toContain((await billing.bill('cus_1')).paymentIntent);
  expect(text).toContain('Stripe rejected the key');
  const database = new URL(billing.environment.DATABASE_URL);
  const { admin, worker } = billing.tokens;
  for (const secret of [STRIPE_KEY.slice(-8), admin, worker, database.password, 'private']) {
    expect(text).not.toContain(secret);
  }
  expect(text).not.toMatch(/[srv]k_(test|live)_\w|_secret_\w/);
});

test('a run can be found, read and steered from the UI', async () => {
  const billing = await startBilling({
    customers: [{ id: 'cus_0' }, { id: 'cus_1', paymentMethod: 'pm_card_chargeDeclined' }],
  });
  await billing.run(billsFor(2));

  expect(await billing.workflow().query('progress')).toMatchObject({
    counts: { paid: 1, retrying: 1 },
  });
  const { currentDetails, definition } = await billing
    .workflow()
    .query('__temporal_workflow_metadata');
  expect(currentDetails).toContain('**1 paid**: 10.00 USD');
  const described = definition.signalDefinitions.filter(({ description }) => description);
  expect(described.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['cancel', 'revoke', 'pause', 'resume', 'wake']),
  );

  const query = `BillingSeries = 'monthly' AND BillingPeriod = '${RUN.period}' AND BillingCustomer = 'cus_0'`;
  const child = await waitUntil(async () => (await billing.executions(query))[0]);
  const history = textOf(
    await billing.temporal.workflow.getHandle(child.workflowId).fetchHistory(),
  );
  expect(child.workflowId).toMatch(new RegExp(`:monthly:${RUN.period}:cus_0:attempt-1$`));
  expect(history).toContain(JSON.stringify({ key: (await billing.bill('cus_0')).key, attempt: 1 }));
  expect(history.match(/(?<="activity_type":")\w+/g)).toEqual(['reserve', 'charge', 'confirm']);
});
