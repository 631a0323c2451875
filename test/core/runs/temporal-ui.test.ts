import { randomUUID } from 'node:crypto';
import { Client, Connection } from '@temporalio/client';
import { Worker } from '@temporalio/worker';
import { expect, onTestFinished, test } from 'vitest';
import {
  ensureSearchAttributes,
  hasSearchAttributes,
} from '../../../core/runs/search-attributes.js';
import { RUN, STRIPE_KEY, billsFor, startBilling } from '../../support/billing.js';
import { buildPath } from '../../support/build.js';
import { temporalAddress } from '../../support/temporal.js';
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

const PAYS_AND_IS_DECLINED = [
  { id: 'cus_0' },
  { id: 'cus_1', paymentMethod: 'pm_card_chargeDeclinedInsufficientFunds' },
];

const childOf = (billing, customer) => billing.workflow(RUN, customer, 'attempt-1');

async function eventsOf(handle, attributes) {
  const { events } = await handle.fetchHistory();
  return events.filter((event) => event[attributes]);
}

test('a child tells its outcome, and can be listed by it', async () => {
  const billing = await startBilling({ customers: PAYS_AND_IS_DECLINED });
  await billing.run(billsFor(2));
  const [paid, declined] = [childOf(billing, 'cus_0'), childOf(billing, 'cus_1')];

  expect(await paid.result()).toEqual({ status: 'paid', firstTry: 'accepted' });
  expect(await declined.result()).toMatchObject({
    status: 'retrying',
    declineCode: 'insufficient_funds',
  });
  for (const [status, { workflowId }] of Object.entries({ paid, retrying: declined })) {
    const listed = await waitUntil(async () => {
      const found = await billing.executions(`BillingOutcome = '${status}'`);
      return found.length > 0 && found;
    });
    expect(listed).toMatchObject([{ workflowId }]);
  }
  const markers = await eventsOf(declined, 'markerRecordedEventAttributes');
  expect(markers.flatMap(({ userMetadata }) => userMetadata?.summary ?? []).map(textOf)).toEqual([
    expect.stringContaining('Claim the bill'),
    expect.stringContaining('Confirm the PaymentIntent'),
    expect.stringContaining('Record the outcome'),
  ]);
  // The attribute is set in the task that closes the child, and costs no task of its own.
  const { events } = await declined.fetchHistory();
  const fromUpsert = events.slice(
    events.findIndex((event) => event.upsertWorkflowSearchAttributesEventAttributes),
  );
  expect(fromUpsert.filter((event) => event.workflowTaskScheduledEventAttributes)).toEqual([]);
  const workflowBundle = { codePath: buildPath('workflows/bundle.js') };
  await Worker.runReplayHistory({ workflowBundle }, { events }, declined.workflowId);
});

/** A namespace with the three required attributes, and `others` Keyword attributes of its owner's. */
async function namespaceWith(others) {
  const connection = await Connection.connect({ address: temporalAddress() });
  onTestFinished(() => connection.close());
  const namespace = `finance-${randomUUID()}`;
  const workflowExecutionRetentionPeriod = { seconds: 86_400 };
  await connection.workflowService.registerNamespace({
    namespace,
    workflowExecutionRetentionPeriod,
  });
  const client = new Client({ connection, namespace });
  await waitUntil(() =>
    ensureSearchAttributes(client).then(
      () => true,
      () => false,
    ),
  );
  const names = Array.from({ length: others }, (_, index) => `Other${index}`);
  const searchAttributes = Object.fromEntries(names.map((name) => [name, 2]));
  await connection.operatorService.addSearchAttributes({ namespace, searchAttributes });
  await waitUntil(() => hasSearchAttributes(client, names));
  return { client, env: { TEMPORAL_NAMESPACE: namespace } };
}

test('a worker adds the outcome attribute to a namespace of 0.1.0', async () => {
  const { client, env } = await namespaceWith(1);
  await startBilling({ env });

  await waitUntil(() => hasSearchAttributes(client, ['BillingOutcome']));
});

test('where the outcome attribute cannot be added, bills are collected and no task fails', async () => {
  // A namespace has room for ten.
  const { client, env } = await namespaceWith(7);
  const billing = await startBilling({ customers: PAYS_AND_IS_DECLINED, env });
  await billing.run(billsFor(2));

  expect(await hasSearchAttributes(client, ['BillingOutcome'])).toBe(false);
  for (const [customer, status] of Object.entries({ cus_0: 'paid', cus_1: 'retrying' })) {
    const child = childOf(billing, customer);
    expect(await child.result()).toMatchObject({ status });
    expect(await eventsOf(child, 'workflowTaskFailedEventAttributes')).toEqual([]);
  }
  await billing.expectCharged(billsFor(1));
});
