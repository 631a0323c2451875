import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { createServer as createTcpServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { doctor } from '../../core/index.js';
import { bindAccount } from '../../core/ledger/account.js';
import { deliverWave } from '../../core/notifications/delivery.js';
import { openWebhookQueue } from '../../core/notifications/webhook-queue.js';
import { ensureSearchAttributes } from '../../core/runs/search-attributes.js';
import { startBilling } from '../support/billing.js';
import { buildPath } from '../support/build.js';
import { billonce } from '../support/cli.js';
import { waitUntil } from '../support/wait.js';

/** What each failed check says, by its name. */
function failures(checks) {
  const failed = checks.filter(({ status }) => status === 'failed');
  return Object.fromEntries(
    failed.map(({ name, detail, remedy }) => [name, `${detail} ${remedy}`]),
  );
}

const examine = async (environment) => (await doctor({ environment })).checks;
const saying = (text) => expect.stringContaining(text);

async function addressOf(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

test('on a new machine it says how to begin, and starts nothing', async () => {
  const BILLONCE_HOME = buildPath('new-machine');
  const { exitCode, stdout } = await billonce(['doctor'], { BILLONCE_HOME });
  expect(exitCode).toBe(1);
  for (const advice of ['Set STRIPE_SECRET_KEY', 'billonce demo', 'billonce up']) {
    expect(stdout).toContain(advice);
  }
  expect(existsSync(BILLONCE_HOME)).toBe(false);
  expect(failures(await examine({ BILLONCE_HOME, BILLONCE_PAGE_SIZE: 'lots' }))).toEqual({
    settings: saying('BILLONCE_PAGE_SIZE'),
  });
});

test('it gives up on servers that never answer, and shows no password', async () => {
  const silent = await addressOf(createTcpServer((socket) => socket.on('error', () => undefined)));
  const { exitCode, stdout } = await billonce(['doctor', '--json'], {
    DATABASE_URL: `postgres://me:hunter2@${silent}/billing`,
    TEMPORAL_ADDRESS: silent,
    BILLONCE_VAULT_URL: `http://${silent}`,
  });
  expect(exitCode).toBe(1);
  expect(failures(JSON.parse(stdout).checks)).toEqual({
    database: saying('DATABASE_URL'),
    vault: saying('BILLONCE_VAULT_URL'),
    temporal: saying('TEMPORAL_ADDRESS'),
  });
  expect(stdout).not.toContain('hunter2');
});

test('it passes a sound installation without changing it, and names each fault', async () => {
  const billing = await startBilling();
  const { database, environment, tokens } = billing;
  const failuresWith = async (changes) => failures(await examine({ ...environment, ...changes }));
  await ensureSearchAttributes(billing.temporal);
  await waitUntil(async () => (await examine(environment)).every(({ status }) => status === 'ok'));

  expect((await billing.cli(['doctor'])).exitCode).toBe(0);
  expect(await billing.stripe.paymentIntents()).toEqual([]);
  expect((await database.query('SELECT FROM billonce.account')).rowCount).toBe(0);

  expect(
    await failuresWith({
      BILLONCE_TASK_QUEUE: 'another',
      BILLONCE_VAULT_TOKEN: 'not-the-admin-token',
      BILLONCE_VAULT_WORKER_TOKEN: tokens.admin,
    }),
  ).toEqual({
    worker: saying('billonce worker'),
    'admin token': saying('Set BILLONCE_VAULT_TOKEN'),
    'worker token': saying('it is the admin token'),
  });

  // The simulator has no restricted keys, so this stands in for one.
  const restricted = createServer((incoming, response) => {
    const { url, method, headers } = incoming;
    if (/disputes|cancel/.test(url)) return response.writeHead(403).end();
    const forward = request(environment.BILLONCE_VAULT_URL + url, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(forward);
  });
  await bindAccount(database, { account: 'acct_other', livemode: true });
  await openWebhookQueue(database);
  await database.query(`INSERT INTO billonce.event_log (id, type, data, at)
    VALUES (gen_random_uuid(), 'run.halted', '{}', now() - interval '1 hour')`);
  await deliverWave(database, () => Promise.reject(new Error('the receiver answered 500')));
  expect(
    await failuresWith({
      BILLONCE_VAULT_URL: `http://${await addressOf(restricted)}`,
      TEMPORAL_NAMESPACE: 'missing',
    }),
  ).toEqual({
    'stripe permissions': saying('may not read disputes, write payment_intents'),
    'stripe account': saying('acct_other in live mode'),
    notifications: saying('answered 500'),
    temporal: saying('TEMPORAL_NAMESPACE'),
  });

  await database.query(`DELETE FROM billonce.migrations WHERE name = '0007_notifications';
    INSERT INTO billonce_vault.migrations (name, run_on) VALUES ('9999_later', now())`);
  expect(await failuresWith({})).toEqual({
    'ledger schema': saying('billonce migrate'),
    'vault schema': saying('newer billonce'),
  });
});
