import { readFile } from 'node:fs/promises';
import { expect, onTestFinished, test } from 'vitest';
import { pollerId } from '../../core/reconciliation/poller.js';
import { freePort } from '../../embedded/ports.js';
import { billsFor, startBilling } from '../support/billing.js';
import { billonce } from '../support/cli.js';
import { startReceiver } from '../support/receiver.js';
import { waitUntil } from '../support/wait.js';
import { relayTo } from '../vault/relay.js';

async function spawnWorker(billing, env = {}, flags = []) {
  const port = await freePort();
  const child = billonce(['worker', '--port', String(port), ...flags], {
    ...billing.environment,
    ...env,
  });
  onTestFinished(async () => void (child.kill('SIGKILL'), await child));
  let log = '';
  child.stderr.on('data', (bytes) => (log += bytes));
  const get = (path) => fetch(`http://127.0.0.1:${port}${path}`).catch(() => undefined);
  return {
    child,
    logged: (text) => waitUntil(() => log.includes(text), `the worker logs "${text}"`),
    lines: () => log.trim().split('\n').map(JSON.parse),
    status: async (path) => (await get(path))?.status,
    metrics: async () => (await get('/metrics')).text(),
  };
}

test.each([
  ['a child for each bill', false],
  ['batches', true],
])('SIGTERM records the charges in flight and starts no more, with %s', async (_, batched) => {
  const rows = billsFor(4);
  const billing = await startBilling({ customers: 4, worker: false });
  const { stripe } = billing;
  await stripe.addFault({ kind: 'hold_reply', operation: 'payment_intents.confirm', times: 2 });
  for (const customer of ['cus_2', 'cus_3']) {
    await stripe.addFault({ kind: 'hold_reply', operation: 'payment_intents.create', customer });
  }
  const worker = await spawnWorker(billing);
  await billing.start(rows, { batched });
  await billing.held(4);

  worker.child.kill('SIGTERM');
  await worker.logged('Finishing the charges in flight');
  expect([await worker.status('/healthz'), await worker.status('/readyz')]).toEqual([200, 503]);
  await stripe.releaseHeld();

  expect((await worker.child).exitCode).toBe(0);
  await billing.expectCharged(rows.slice(0, 2));
  expect((await billing.status()).counts).toEqual({ paid: 2, pending: 2 });

  await billing.startWorker();
  await billing.until(({ counts }) => counts.paid === 4);
  await billing.expectCharged(rows);
});

test("a worker makes the poller's Schedule again when Temporal has lost it", async () => {
  const billing = await startBilling({ worker: false });
  const worker = await spawnWorker(billing, { BILLONCE_POLL_INTERVAL: '1s' });
  await worker.logged('The worker is polling');
  const schedule = billing.temporal.schedule.getHandle(pollerId(billing.connections.settings));

  await schedule.delete();

  const { action } = await waitUntil(() => schedule.describe().catch(() => undefined));
  expect(action.workflowType).toBe('followStripe');
});

test('a worker waits for its servers, and outlives a silent connection and an outage', async () => {
  const rows = billsFor(2);
  const billing = await startBilling({ customers: 2, worker: false });
  const database = await relayTo(billing.environment.DATABASE_URL);
  const temporal = await relayTo(`tcp://${billing.environment.TEMPORAL_ADDRESS}`);
  database.cut();
  temporal.cut();
  const env = { DATABASE_URL: database.url, TEMPORAL_ADDRESS: new URL(temporal.url).host };
  const worker = await spawnWorker(billing, env);
  const expectAliveButNotReady = async () =>
    expect([await worker.status('/healthz'), await worker.status('/readyz')]).toEqual([200, 503]);

  await worker.logged('The worker cannot start yet');
  await expectAliveButNotReady();
  database.restore();
  await worker.logged('Temporal did not answer');
  temporal.restore();
  await waitUntil(async () => (await worker.status('/readyz')) === 200);

  // The attempt is committed, and the worker never hears so.
  database.holdReplyTo('SET committed_at');
  await billing.start(rows, { batched: true });
  await billing.until(({ state }) => state === 'finished');
  await billing.expectCharged(rows);
  expect(await worker.metrics()).toMatch(/steps_total{step="charge",outcome="error"} [12]/);

  database.cut();
  await expectAliveButNotReady();
  expect(await worker.metrics()).toContain('billonce_worker_up{check="database"} 0');
  database.restore();
  expect(await worker.status('/readyz')).toBe(200);
});

test('a worker that never started still exits, when it may not wait and when it is stopped', async () => {
  const billing = await startBilling({ worker: false });
  const env = { TEMPORAL_ADDRESS: `127.0.0.1:${await freePort()}` };
  const [failing, waiting] = [
    await spawnWorker(billing, env, ['--no-wait']),
    await spawnWorker(billing, env),
  ];

  await waiting.logged('The worker cannot start yet');
  waiting.child.kill('SIGTERM');

  expect([(await failing.child).exitCode, (await waiting.child).exitCode]).toEqual([1, 0]);
});

test('a run is billed past a receiver that is down, and shows in metrics and quiet logs', async () => {
  const rows = billsFor(2);
  const billing = await startBilling({ customers: 2, worker: false });
  await billing.stripe.setBehaviour('cus_1', 'pm_card_chargeDeclinedStolenCard');
  const receiver = await startReceiver();
  receiver.answer = (response) => response.writeHead(503).end();
  const worker = await spawnWorker(billing, receiver.environment);
  await worker.logged('The worker is polling');

  await billing.run(rows, { batched: true });
  await billing.expectCharged(rows.slice(0, 1));
  await waitUntil(() => receiver.requests.length >= 2);
  const metrics = await worker.metrics();
  expect(metrics).toMatch(/^billonce_bills{series="monthly",period=".*",status="paid"} 1$/m);
  expect(metrics).toContain('billonce_steps_total{step="charge",outcome="declined"} 1');
  expect(metrics).toContain('billonce_outbox_notifications 2');

  const vaultMetrics = await fetch(`${billing.environment.BILLONCE_VAULT_URL}/metrics`);
  const served = metrics + (await vaultMetrics.text());
  const rules = await readFile(new URL('../../examples/alerts.yml', import.meta.url), 'utf8');
  const selectors = [...rules.matchAll(/(billonce_\w+)(?:{(\w+)=)?/g)];
  expect(selectors.length).toBeGreaterThan(10);
  for (const [, name, label] of selectors) {
    expect(served).toContain(`# TYPE ${name} `);
    if (label) expect(served).toMatch(new RegExp(`^${name}{.*\\b${label}=`, 'm'));
  }

  receiver.answer = (response) => response.end();
  await waitUntil(async () => (await worker.metrics()).includes('outbox_notifications 0'));
  expect(new Set(receiver.requests.map(({ id }) => id)).size).toBe(2);
  expect(receiver.requests.find(({ type }) => type === 'bill.needs_customer').data).toMatchObject({
    customer: 'cus_1',
    paymentIntent: (await billing.stripe.paymentIntents({ customer: 'cus_1' }))[0].id,
    reason: 'generic_decline: a new payment method is needed',
  });

  expect([...new Set(worker.lines().map(({ msg }) => msg))]).toEqual([
    'The worker is polling',
    'Notifications were not accepted, and will be sent again',
  ]);
});
