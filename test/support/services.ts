import { randomBytes } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { Connections } from '../../core/connections.js';
import { billKey } from '../../core/domain/bill-key.js';
import { withWordedReason } from '../../core/domain/reasons.js';
import { signal } from '../../core/index.js';
import { readBills } from '../../core/ledger/bills.js';
import { ledgerSchema } from '../../core/ledger/schema.js';
import { makePlan } from '../../core/plans/make-plan.js';
import { startRun } from '../../core/plans/start.js';
import { createLogger } from '../../core/platform/logger.js';
import { migrate } from '../../core/platform/migrations.js';
import { readSettings } from '../../core/platform/settings.js';
import { statusOf } from '../../core/runs/run-status.js';
import { startSimulator } from '../../simulator/server.js';
import { startVault } from '../../vault/server.js';
import { billonce } from './cli.js';
import { Clock } from './clock.js';
import { createMigratedDatabase } from './database.js';
import { waitUntil } from './wait.js';

export const logger = createLogger('test', process.env.BILLONCE_LOG_LEVEL ?? 'silent');

export const STRIPE_KEY = 'sk_test_51NeverShowThisKeyAnywhere';
export const RUN = { series: 'monthly', period: new Date().toISOString().slice(0, 7) };

/** `count` bills for cus_0, cus_1 and so on, each of another amount: 10.00, 10.01 and so on. */
export function billsFor(count, from = 0) {
  return Array.from({ length: count }, (_, index) => ({
    customer: `cus_${from + index}`,
    amount_minor: String(1000 + from + index),
    currency: 'usd',
  }));
}

/** What installations can share: a simulated Stripe account, and the time, which may start `at`. */
export async function startAccount({ customers = 0, accountId, at } = {}) {
  const clock = new Clock();
  onTestFinished(() => clock.stop());
  if (at !== undefined) await clock.moveTo(at);
  const simulator = await startSimulator({ seed: 1, accountId });
  onTestFinished(() => simulator.close());
  const stripe = simulator.control;
  if (Array.isArray(customers)) await stripe.addCustomers(customers);
  else if (customers > 0) await stripe.generateCustomers({ count: customers });
  return { clock, stripe, stripeUrl: simulator.url };
}

/** A ledger and a vault for one test, on a database of their own. Nothing here drives a run. */
export async function startServices(account, { env = {}, ...options }) {
  const { clock, stripe, stripeUrl } = account;
  const tokens = {
    admin: randomBytes(24).toString('hex'),
    worker: randomBytes(24).toString('hex'),
  };
  const databaseUrl = options.databaseUrl ?? (await createMigratedDatabase());
  if (options.databaseUrl === undefined) await clock.govern(databaseUrl);
  const launchVault = (port = 0) =>
    startVault({
      databaseUrl,
      stripeKey: STRIPE_KEY,
      stripeApiBase: stripeUrl,
      adminToken: tokens.admin,
      workerToken: tokens.worker,
      host: '127.0.0.1',
      port,
      rate: 5000,
      concurrency: Number(env.BILLONCE_STRIPE_CONCURRENCY ?? 10),
      upstreamTimeoutMs: readSettings(env).BILLONCE_STRIPE_TIMEOUT,
      logger,
    });
  let vault = await launchVault();
  const vaultUrl = vault.url;

  const workerEnvironment = {
    DATABASE_URL: databaseUrl,
    BILLONCE_TASK_QUEUE: `test-${randomBytes(4).toString('hex')}`,
    BILLONCE_VAULT_URL: vaultUrl,
    BILLONCE_VAULT_WORKER_TOKEN: tokens.worker,
    BILLONCE_SETTLE_WAIT: '1s',
    ...env,
  };
  const environment = { ...workerEnvironment, BILLONCE_VAULT_TOKEN: tokens.admin };
  const connections = new Connections(readSettings(environment), environment);
  const workerConnections = new Connections(readSettings(workerEnvironment), workerEnvironment);
  const { database } = connections;
  if (options.databaseUrl === undefined) {
    // No two ledgers have the same key, as copies of one template would.
    await database.query('UPDATE billonce.signing_key SET secret = DEFAULT');
  } else {
    await migrate(database, ledgerSchema);
  }
  const folder = await mkdtemp(join(tmpdir(), 'billonce-test-'));

  const services = {
    ...account,
    account,
    tokens,
    environment,
    workerEnvironment,
    connections,
    workerConnections,
    database,
    folder,

    async stopVault() {
      await vault?.close();
      vault = undefined;
    },
    async startVault() {
      vault = await launchVault(Number(new URL(vaultUrl).port));
    },

    async plan(rows, { guards = {}, ...name } = {}) {
      const context = { database, gateway: await connections.gateway(), rate: 100 };
      const source = { kind: 'rows', rows };
      return makePlan(context, { ...RUN, ...name, source, options: {}, guards, createdBy: 'test' });
    },
    /** Plans, approves and starts. */
    async start(rows, { batched, allowDeclines, ...planning } = {}) {
      const { id } = await services.plan(rows, planning);
      return startRun(connections, id, { batched, allowDeclines });
    },
    status: (name = RUN) => statusOf(connections, name),
    command: (command, name = RUN) => signal(name, command, { environment }),
    query: async (text, ...values) => (await database.query(text, values)).rows,
    async bill(customer, name = RUN) {
      const [bill] = await readBills(database, [billKey(name, customer)]);
      return bill && withWordedReason(bill);
    },

    cli: (args, options) => billonce(args, environment, options),
    async csv(rows, name = 'bills.csv') {
      const lines = [Object.keys(rows[0]), ...rows.map(Object.values)].map((row) => row.join(','));
      await writeFile(join(folder, name), `${lines.join('\n')}\n`);
      return join(folder, name);
    },

    /** By the simulator's books: each of these rows was charged once, and nothing else was. */
    async expectCharged(rows) {
      const charged = (await stripe.payments()).map(
        (p) => `${p.customer} ${p.amount} ${p.currency}`,
      );
      const owed = rows.map((row) => `${row.customer} ${row.amount_minor} ${row.currency}`);
      expect(charged.sort()).toEqual(owed.sort());
    },
    /** Resolves once this many requests are waiting at a `hold` or `hold_reply` fault. */
    held: (count = 1) => waitUntil(async () => (await stripe.heldCount()) >= count),
  };

  onTestFinished(async () => {
    await stripe.clearFaults();
    await Promise.all([connections.close(), workerConnections.close(), services.stopVault()]);
    await rm(folder, { recursive: true });
  });
  return services;
}
