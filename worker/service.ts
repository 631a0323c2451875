import { once } from 'node:events';
import pRetry from 'p-retry';
import { Registry } from 'prom-client';
import { Connections } from '../core/connections.js';
import { ledgerSchema } from '../core/ledger/schema.js';
import { MINUTE_MS, SECOND_MS } from '../core/platform/duration.js';
import { Refusal, messageOf } from '../core/platform/errors.js';
import { createLogger } from '../core/platform/logger.js';
import { migrate } from '../core/platform/migrations.js';
import { type Environment, type Settings, required } from '../core/platform/settings.js';
import { ensurePoller } from '../core/reconciliation/poller.js';
import { temporalAnswers } from '../core/runs/workflow.js';
import { importSchedules } from '../core/schedules/import.js';
import { noteRestoredSchedules } from '../core/schedules/queries.js';
import { serveMonitor } from './monitor.js';
import { keepPruningPlans } from './plan-upkeep.js';
import { installRuntime } from './runtime.js';
import { maintainSchedules } from './schedule-upkeep.js';
import { measureSteps } from './step-metrics.js';
import { type RunningWorker, type WorkerOptions, startWorker } from './worker.js';

export interface ServiceOptions {
  /** Where to serve health and metrics, if anywhere. */
  address?: { host: string; port: number };
  /** Wait for servers that are down, rather than fail. */
  wait: boolean;
  stopping: AbortSignal;
}

interface Started {
  connections: Connections;
  worker: RunningWorker;
}

/**
 * An activity heartbeats even while its query hangs, so nothing else would end the wait on a silent
 * connection. It leaves room for one statement over millions of bills.
 */
const QUERY_TIMEOUT_MS = 10 * MINUTE_MS;
const MAX_START_GAP_MS = 10 * SECOND_MS;

/** The life of a worker process. Resolves once it has been stopped and has finished its charges. */
export async function runWorkerService(
  settings: Settings,
  environment: Environment,
  { address, wait, stopping }: ServiceOptions,
): Promise<void> {
  const logger = createLogger('worker', settings.BILLONCE_LOG_LEVEL);
  installRuntime(logger);
  const registry = new Registry();
  const options = { logger, aroundSteps: measureSteps(registry) };
  const stopRequested = stopping.aborted || once(stopping, 'abort');

  let started: Started | undefined;
  const closeMonitor =
    address &&
    (await serveMonitor(address, {
      databaseUrl: required(settings, 'DATABASE_URL'),
      registry,
      isPolling: () => started?.worker.isPolling() ?? false,
      temporalAnswers: async () =>
        started !== undefined && temporalAnswers(await started.connections.temporal()),
    }));

  try {
    await pRetry(
      async () => {
        started = await start(settings, environment, options);
      },
      {
        retries: wait ? Infinity : 0,
        maxTimeout: MAX_START_GAP_MS,
        signal: stopping,
        shouldRetry: ({ error }) => {
          if (error instanceof Refusal) return false;
          logger.warn({ cause: messageOf(error) }, 'The worker cannot start yet');
          return true;
        },
      },
    ).catch((error: unknown) => {
      if (!stopping.aborted) throw error;
    });
    if (started === undefined) return;

    logger.info({ taskQueue: settings.BILLONCE_TASK_QUEUE }, 'The worker is polling');
    const ended = new AbortController();
    // Not awaited: it is safe to cut short, and must not hold up a stop while Temporal is down.
    void maintainSchedules(started.connections, logger, ended.signal);
    void keepPruningPlans(started.connections.database, logger, ended.signal);
    await Promise.race([stopRequested, started.worker.stopped]).finally(() => ended.abort());
    const stopped = started.worker.stop();
    logger.info('Finishing the charges in flight');
    await stopped;
  } finally {
    await Promise.all([closeMonitor?.(), started?.connections.close()]);
  }
}

async function start(
  settings: Settings,
  environment: Environment,
  options: WorkerOptions,
): Promise<Started> {
  const connections = new Connections(settings, environment, { query_timeout: QUERY_TIMEOUT_MS });
  try {
    await migrate(connections.database, ledgerSchema);
    // Before polling, since the firings that are open will look for their schedules.
    await importSchedules(connections);
    await noteRestoredSchedules(connections.database);
    await ensurePoller(connections);
    return { connections, worker: await startWorker(connections, options) };
  } catch (error) {
    await connections.close();
    throw error;
  }
}
