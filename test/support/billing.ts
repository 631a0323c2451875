import { onTestFinished } from 'vitest';
import { findRun } from '../../core/ledger/runs.js';
import { pollerId } from '../../core/reconciliation/poller.js';
import { waitForFirstTries } from '../../core/runs/wait.js';
import { poll } from '../../embedded/poll.js';
import { installRuntime } from '../../worker/runtime.js';
import { startWorker } from '../../worker/worker.js';
import { workflowIdOf } from '../../workflows/messages.js';
import { buildPath } from './build.js';
import { billonce } from './cli.js';
import { RUN, logger, startAccount, startServices } from './services.js';
import { temporalAddress, temporalUiUrl } from './temporal.js';
import { waitUntil } from './wait.js';

export { RUN, STRIPE_KEY, billsFor } from './services.js';

installRuntime(logger);

/** Enough for a few bills. Temporal must open and cancel each poll for every test. */
const POLLS = 3;
/** A run whose workflow is gone never comes to rest in the ledger. */
const LEDGER_WAIT_MS = 10_000;

/**
 * A whole installation for one test, on real PostgreSQL and Temporal: a simulator, a vault and a
 * worker in this process, with a database and a task queue of their own. It ends with the test.
 */
export async function startBilling(options = {}) {
  const { decorate, worker = true, databaseUrl } = options;
  const env = {
    TEMPORAL_ADDRESS: temporalAddress(),
    BILLONCE_TEMPORAL_UI_URL: temporalUiUrl(),
    ...options.env,
  };
  const services = await startServices(await startAccount(options), { env, databaseUrl });
  const { stripe, connections, workerConnections, workerEnvironment } = services;
  const { settings } = connections;
  const temporal = await connections.temporal();
  const workers = [];
  const processes = [];

  const billing = {
    ...services,
    temporal,

    async startWorker() {
      const bundlePath = buildPath('workflows/bundle.js');
      workers.push(await startWorker(workerConnections, { bundlePath, decorate, polls: POLLS }));
    },
    stopWorkers: () => Promise.all(workers.splice(0).map((running) => running.stop())),
    /** A worker in a process of its own, which a test can kill or freeze. */
    spawnWorker() {
      processes.push(billonce(['worker'], workerEnvironment));
      return processes.at(-1);
    },

    /** As `billonce run`: returns when every bill has had its first try. */
    async run(rows, options) {
      return billing.wait(await billing.start(rows, options));
    },
    async wait(name = RUN) {
      // Each look at the whole status calls Temporal, so the ledger alone is watched first.
      const isIdle = async () => (await findRun(connections.database, name))?.idle ?? true;
      await poll(() => isIdle().catch(() => true), LEDGER_WAIT_MS, 150);
      return waitForFirstTries(connections, name);
    },
    /** The status, once it meets the condition. */
    until: (condition, name = RUN) =>
      waitUntil(async () => {
        const status = await billing.status(name);
        return condition(status) && status;
      }, condition.toString()).catch(async (error) => {
        throw new Error(`${error.message}\n${JSON.stringify(await billing.status(name))}`);
      }),
    workflow: (name = RUN, ...within) =>
      temporal.workflow.getHandle(workflowIdOf(settings.BILLONCE_TASK_QUEUE, name, ...within)),
    /** Every execution of this installation that Temporal lists. */
    async executions(query = '') {
      const all = [];
      const ours = `TaskQueue = '${settings.BILLONCE_TASK_QUEUE}'${query && ` AND ${query}`}`;
      for await (const execution of temporal.workflow.list({ query: ours })) all.push(execution);
      return all;
    },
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
  });

  if (worker) await billing.startWorker();
  return billing;
}
