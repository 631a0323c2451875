import { randomBytes } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { Connections } from '../../core/connections.js';
import { billKey } from '../../core/domain/bill-key.js';
import { signal } from '../../core/index.js';
import { readBills } from '../../core/ledger/bills.js';
import { ledgerSchema } from '../../core/ledger/schema.js';
import { makePlan } from '../../core/plans/make-plan.js';
import { startRun } from '../../core/plans/start.js';
import { createLogger } from '../../core/platform/logger.js';
import { migrate } from '../../core/platform/migrations.js';
import { readSettings } from '../../core/platform/settings.js';
import { pollerId } from '../../core/reconciliation/poller.js';
import { statusOf } from '../../core/runs/run-status.js';
import { waitForFirstTries } from '../../core/runs/wait.js';
import { startSimulator } from '../../simulator/server.js';
import { startVault } from '../../vault/server.js';
import { installRuntime } from '../../worker/runtime.js';
import { startWorker } from '../../worker/worker.js';
import { workflowIdOf } from '../../workflows/messages.js';
import { buildPath } from './build.js';
import { billonce } from './cli.js';
import { createTestDatabase } from './database.js';
import { temporalAddress, temporalUiUrl } from './temporal.js';
import { waitUntil } from './wait.js';

const logger = createLogger('test', process.env.BILLONCE_LOG_LEVEL ?? 'silent');
installRuntime(logger);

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

/**
 * A whole installation for one test, on real PostgreSQL and Temporal: a simulator, a vault and a
 * worker in this process, with a database and a task queue of their own. It ends with the test.
 */
export async function startBilling(options = {}) {
  const { customers = 0, env = {}, decorate, worker = true, accountId } = options;
  const simulator = await startSimulator({ seed: 1, accountId });
  const stripe = simulator.control;
  if (Array.isArray(customers)) await stripe.addCustomers(customers);
  else if (customers > 0) await stripe.generateCustomers({ count: customers });

  const tokens = {
    admin: randomBytes(24).toString('hex'),
    worker: randomBytes(24).toString('hex'),
  };
  const databaseUrl = options.databaseUrl ?? (await createTestDatabase());
  const launchVault = (port = 0) =>
    startVault({
      databaseUrl,
      stripeKey: STRIPE_KEY,
      stripeApiBase: simulator.url,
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
    TEMPORAL_ADDRESS: temporalAddress(),
    BILLONCE_TEMPORAL_UI_URL: temporalUiUrl(),
    BILLONCE_TASK_QUEUE: `test-${randomBytes(4).toString('hex')}`,
    BILLONCE_VAULT_URL: vaultUrl,
    BILLONCE_VAULT_WORKER_TOKEN: tokens.worker,
    BILLONCE_SETTLE_WAIT: '1s',
    ...env,
  };
  const environment = { ...workerEnvironment, BILLONCE_VAULT_TOKEN: tokens.admin };
  const connections = new Connections(readSettings(environment), environment);
  const workerConnections = new Connections(readSettings(workerEnvironment), workerEnvironment);
  const { database, settings } = connections;
  await migrate(database, ledgerSchema);
  const temporal = await connections.temporal();
  const folder = await mkdtemp(join(tmpdir(), 'billonce-test-'));
  const workers = [];
  const processes = [];

  const billing = {
    stripe,
    stripeUrl: simulator.url,
    tokens,
    environment,
    connections,
    database,
    temporal,
    folder,

    async startWorker() {
      const bundlePath = buildPath('workflows/bundle.js');
      workers.push(await startWorker(workerConnections, { bundlePath, decorate }));
    },
    stopWorkers: () => Promise.all(workers.splice(0).map((running) => running.stop())),
    /** A worker in a process of its own, which a test can kill or freeze. */
    spawnWorker() {
      processes.push(billonce(['worker'], workerEnvironment));
      return processes.at(-1);
    },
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
      const { id } = await billing.plan(rows, planning);
      return startRun(connections, id, { batched, allowDeclines });
    },
    /** As `billonce run`: returns when every bill has had its first try. */
    async run(rows, options) {
      return billing.wait(await billing.start(rows, options));
    },
    wait: (name = RUN) => waitForFirstTries(connections, name),
    status: (name = RUN) => statusOf(connections, name),
    /** The status, once it meets the condition. */
    until: (condition, name = RUN) =>
      waitUntil(async () => {
        const status = await billing.status(name);
        return condition(status) && status;
      }, condition.toString()).catch(async (error) => {
        throw new Error(`${error.message}\n${JSON.stringify(await billing.status(name))}`);
      }),
    command: (command, name = RUN) => signal(name, command, { environment }),
    workflow: (name = RUN, ...within) =>
      temporal.workflow.getHandle(workflowIdOf(settings.BILLONCE_TASK_QUEUE, name, ...within)),
    /** Every execution of this installation that Temporal lists. */
    async executions(query = '') {
      const all = [];
      const ours = `TaskQueue = '${settings.BILLONCE_TASK_QUEUE}'${query && ` AND ${query}`}`;
      for await (const execution of temporal.workflow.list({ query: ours })) all.push(execution);
      return all;
    },
    bill: async (customer, name = RUN) => (await readBills(database, [billKey(name, customer)]))[0],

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
    for (const child of processes) child.kill('SIGKILL');
    // A Schedule or an open workflow would go on loading the shared server.
    await temporal.schedule
      .getHandle(pollerId(settings))
      .delete()
      .catch(() => undefined);
    for (const { workflowId } of await billing.executions(`ExecutionStatus = 'Running'`)) {
      await temporal.workflow
        .getHandle(workflowId)
        .terminate()
        .catch(() => undefined);
    }
    await Promise.all([billing.stopWorkers(), ...processes]);
    await Promise.all([connections.close(), workerConnections.close(), billing.stopVault()]);
    await Promise.all([simulator.close(), rm(folder, { recursive: true })]);
  });

  if (worker) await billing.startWorker();
  return billing;
}
