import { randomUUID } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { ensureSearchAttributes } from '../../core/runs/search-attributes.js';
import { freePort } from '../../embedded/ports.js';
import { answersOk } from '../../embedded/server-process.js';
import { startSimulator } from '../../simulator/server.js';
import { postgresProgram } from '../support/backup.js';
import { RUN } from '../support/billing.js';
import { makeCertificates } from '../support/certificates.js';
import { billonce } from '../support/cli.js';
import { temporalAddress } from '../support/temporal.js';
import { waitUntil } from '../support/wait.js';
import { ownServers } from './servers.js';
import { startGateway } from './temporal-gateway.js';

const BILLS = 200;

test.each(['an API key', 'mTLS'])(
  'a month is billed, backed up and restored behind PgBouncer and TLS, on a Temporal that wants %s',
  async (credential) => {
    const servers = await ownServers();
    const { folder } = servers;
    const certificates = await makeCertificates(folder);
    const { ledgerUrl, vaultUrl, superuserUrl } = await pooledPostgres(servers, certificates);
    const temporal = await guardedTemporal(credential, certificates);
    const simulator = await startSimulator();
    onTestFinished(() => simulator.close());
    await simulator.control.generateCustomers({ count: BILLS });

    const vaultPort = await freePort();
    const workerPort = await freePort(undefined, [vaultPort]);
    const worker = {
      ...temporal.settings,
      DATABASE_URL: ledgerUrl,
      BILLONCE_TASK_QUEUE: 'finance',
      BILLONCE_VAULT_URL: `http://127.0.0.1:${vaultPort}`,
      BILLONCE_VAULT_WORKER_TOKEN: randomUUID(),
    };
    const admin = { ...worker, BILLONCE_VAULT_TOKEN: randomUUID() };
    const vault = {
      ...admin,
      DATABASE_URL: vaultUrl,
      STRIPE_API_BASE: simulator.url,
      STRIPE_SECRET_KEY: 'sk_test_own',
      BILLONCE_STRIPE_RATE: '200',
    };
    const serve = (name, port, env, path) =>
      servers.serveBillonce(name, [name, `--port=${port}`], env, () =>
        answersOk(`http://127.0.0.1:${port}${path}`),
      );
    await serve('vault', vaultPort, vault, '/healthz');
    await serve('worker', workerPort, worker, '/readyz');
    const cli = (words, env) => billonce(words, { ...admin, ...env }, { cwd: folder });
    async function run(count) {
      const rows = Array.from({ length: count }, (_, index) => `cus_${index},10.00,usd\n`);
      await writeFile(join(folder, 'bills.csv'), `customer,amount,currency\n${rows.join('')}`);
      return cli(['run', 'bills.csv', '--period', RUN.period, '--yes', '--batched']);
    }
    const succeeds = async (running) => {
      const { exitCode, stderr } = await running;
      expect(exitCode, stderr).toBe(0);
    };

    expect((await run(1)).stderr).toMatch(/needs the Keyword search attributes BillingSeries/);
    await temporal.addSearchAttributes();
    await waitUntil(async () => (await run(BILLS / 2)).exitCode === 0);
    const dump = join(folder, 'billonce.dump');
    await execa(await postgresProgram('pg_dump'), [
      '--format=custom',
      `--file=${dump}`,
      superuserUrl,
    ]);
    await succeeds(run(BILLS));
    await execa(await postgresProgram('pg_restore'), [
      ...['--clean', '--if-exists', '--single-transaction', `--dbname=${superuserUrl}`, dump],
    ]);
    await simulator.control.advanceClock(2 * 86_400);
    await succeeds(run(BILLS));
    await succeeds(cli(['refund', RUN.period, 'cus_0', '--yes']));
    await succeeds(cli(['report', RUN.period]));
    await succeeds(cli(['reconcile', RUN.period]));
    await succeeds(cli(['doctor']));

    const payers = (await simulator.control.payments()).map(({ customer }) => customer);
    expect([payers.length, new Set(payers).size]).toEqual([BILLS, BILLS]);
    const untrusted = { DATABASE_URL: ledgerUrl.replace(/&sslrootcert.*/, '') };
    expect((await cli(['status'], untrusted)).stderr).toMatch(/self.signed certificate/);
    const stranger = await cli(['schedule', 'resume'], temporal.withoutCredential);
    expect(stranger.exitCode, stranger.stdout).toBe(1);
  },
);

/** Ordinary users with ready-made schemas, through a transaction pooler, with TLS on both legs. */
async function pooledPostgres({ folder, serve, servePostgres }, { cert, key, uid }) {
  const [ledger, vault] = [randomUUID(), randomUUID()];
  const passwords = { LEDGER_PASSWORD: ledger, VAULT_PASSWORD: vault, TEMPORAL_PASSWORD: 'unused' };
  const args = ['ssl=on', `ssl_cert_file=${cert}`, `ssl_key_file=${key}`].map((s) => `--${s}`);
  const superuser = new URL(await servePostgres(passwords, { args }));
  const port = await freePort();
  const [users, config] = [join(folder, 'users.txt'), join(folder, 'pgbouncer.ini')];
  await writeFile(users, `"billonce" "${ledger}"\n"billonce_vault" "${vault}"\n`);
  const lines = [
    '[databases]',
    `billonce = host=127.0.0.1 port=${superuser.port}`,
    '[pgbouncer]',
    ...Object.entries({
      listen_addr: '127.0.0.1',
      listen_port: port,
      unix_socket_dir: '',
      auth_type: 'scram-sha-256',
      auth_file: users,
      pool_mode: 'transaction',
      default_pool_size: 5,
      // Whatever a transaction leaves in its session is gone before the next.
      server_reset_query_always: 1,
      client_tls_sslmode: 'require',
      client_tls_cert_file: cert,
      client_tls_key_file: key,
      server_tls_sslmode: 'verify-ca',
      server_tls_ca_file: cert,
    }).map(([name, value]) => `${name} = ${value}`),
  ];
  await writeFile(config, lines.join('\n'));
  const isReady = async () =>
    execa(await postgresProgram('pg_isready'), ['--host=127.0.0.1', `--port=${port}`]);
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  await serve('pgbouncer', { command: 'pgbouncer', args: [config], cwd: '/', env, uid, isReady });

  const url = (user, password) =>
    `postgres://${user}:${password}@localhost:${port}/billonce?sslmode=verify-full&sslrootcert=${cert}`;
  superuser.pathname = 'billonce';
  return {
    ledgerUrl: url('billonce', ledger),
    vaultUrl: url('billonce_vault', vault),
    superuserUrl: superuser.href,
  };
}

async function guardedTemporal(credential, { cert, key, clientCert, clientKey }) {
  const connection = await Connection.connect({ address: temporalAddress() });
  onTestFinished(() => connection.close());
  const namespace = `finance-${randomUUID()}`;
  const workflowExecutionRetentionPeriod = { seconds: 86_400 };
  await connection.workflowService.registerNamespace({
    namespace,
    workflowExecutionRetentionPeriod,
  });

  const apiKey = randomUUID();
  const [wants, given] =
    credential === 'mTLS'
      ? [
          { requestCert: true, ca: await readFile(clientCert) },
          { TEMPORAL_TLS_CLIENT_CERT_PATH: clientCert, TEMPORAL_TLS_CLIENT_KEY_PATH: clientKey },
        ]
      : [{ apiKey }, { TEMPORAL_API_KEY: apiKey }];
  const identity = { cert: await readFile(cert), key: await readFile(key) };
  return {
    settings: {
      ...given,
      TEMPORAL_ADDRESS: await startGateway(temporalAddress(), { ...identity, ...wants }),
      TEMPORAL_NAMESPACE: namespace,
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: cert,
      TEMPORAL_TLS_SERVER_NAME: 'localhost',
    },
    withoutCredential: Object.fromEntries(Object.keys(given).map((name) => [name, ''])),
    addSearchAttributes: () => ensureSearchAttributes(new Client({ connection, namespace })),
  };
}
