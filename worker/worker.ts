import { fileURLToPath } from 'node:url';
import { ApplicationFailure } from '@temporalio/common';
import { NativeConnection, Worker } from '@temporalio/worker';
import type { ActivityContext } from '../activities/context.js';
import { type Activities, createActivities } from '../activities/index.js';
import type { BillSteps } from '../core/collection/collect-bill.js';
import { readSigningKey } from '../core/collection/signing-key.js';
import type { Connections } from '../core/connections.js';
import { declareReceiver, keepDelivering } from '../core/notifications/delivery.js';
import { keepSending, openOutbox } from '../core/notifications/mail/sender.js';
import { senderFor } from '../core/notifications/receiver.js';
import { type Logger, createLogger } from '../core/platform/logger.js';
import { temporalOptions } from '../core/platform/temporal.js';
import { watchOutcomeAttribute } from '../core/runs/search-attributes.js';
import { letNextPageStart, wakeRun } from '../core/runs/workflow.js';
import { HEARTBEAT_INTERVAL_MS, activityInterceptor } from './activity-interceptor.js';
import { Drain } from './drain.js';
import { WorkerHeartbeat } from './heartbeat.js';

export interface RunningWorker {
  /** Settles when the worker has stopped, whether it was told to or failed. */
  stopped: Promise<void>;
  isPolling: () => boolean;
  /** Starts nothing new, and lets charges in flight finish and be recorded. */
  stop: () => Promise<void>;
}

export interface WorkerOptions {
  bundlePath?: string;
  /** Wraps the activities, to observe them. */
  decorate?: (activities: Activities) => Activities;
  /** Wraps a bill's steps, which a batch runs without activities. */
  aroundSteps?: (steps: BillSteps) => BillSteps;
  logger?: Logger;
  /** Open polls for workflow tasks, and as many for activities. */
  polls?: number;
}

/** A child holds its workflow task while its local activities wait for Stripe. */
const SLOTS = 400;
const SHUTDOWN_GRACE = '60 seconds';

export async function startWorker(
  connections: Connections,
  {
    bundlePath,
    decorate = (activities) => activities,
    aroundSteps = (steps) => steps,
    logger = createLogger('worker', connections.settings.BILLONCE_LOG_LEVEL),
    polls,
  }: WorkerOptions = {},
): Promise<RunningWorker> {
  const { settings, environment } = connections;
  const send = senderFor(settings);
  await declareReceiver(connections.database, settings, logger);
  const mailer = await openOutbox(connections, logger);

  const stopping = new AbortController();
  const drain = new Drain(stopping.signal);
  const heartbeat = new WorkerHeartbeat(connections, logger);
  const temporal = await connections.temporal();
  const context: ActivityContext = {
    ...(await connections.context()),
    signingKey: await readSigningKey(connections.database),
    wake: (run) => wakeRun(temporal, settings, run),
    letNextPageStart: (page) => letNextPageStart(temporal, settings, page),
    canIndexOutcomes: await watchOutcomeAttribute(temporal, stopping.signal),
    stopping: stopping.signal,
    aroundSteps: (steps) => drain.around(aroundSteps(steps)),
  };

  const connection = await NativeConnection.connect(await temporalOptions(settings, environment));
  const worker = await Worker.create({
    connection,
    namespace: settings.TEMPORAL_NAMESPACE,
    taskQueue: settings.BILLONCE_TASK_QUEUE,
    workflowBundle: {
      codePath: bundlePath ?? fileURLToPath(new URL('../workflows/bundle.js', import.meta.url)),
    },
    activities: decorate(createActivities(context)),
    interceptors: {
      activity: [
        (activity) => activityInterceptor(activity, (...end) => heartbeat.observe(...end)),
      ],
    },
    maxConcurrentWorkflowTaskExecutions: SLOTS,
    maxConcurrentLocalActivityExecutions: SLOTS,
    maxConcurrentActivityTaskExecutions: SLOTS,
    maxCachedWorkflows: 2 * SLOTS,
    maxConcurrentActivityTaskPolls: polls,
    maxConcurrentWorkflowTaskPolls: polls ?? 10,
    // New children all arrive on the shared queue.
    nonStickyToStickyPollRatio: 0.5,
    stickyQueueScheduleToStartTimeout: '5 seconds',
    maxHeartbeatThrottleInterval: HEARTBEAT_INTERVAL_MS,
    shutdownGraceTime: SHUTDOWN_GRACE,
    shutdownForceTime: '90 seconds',
  }).catch(async (error: unknown) => {
    stopping.abort();
    await connection.close();
    throw error;
  });

  await heartbeat.beat();
  const beating = heartbeat.keepBeating(stopping.signal);
  const delivering = send && keepDelivering(settings, send, logger, stopping.signal);
  const mailing = mailer && keepSending(context, mailer, logger, stopping.signal);
  // Benign: Temporal hands the work on, and neither logs nor counts it as a failure.
  const startNoMore = (): void =>
    stopping.abort(
      ApplicationFailure.create({ message: 'The worker is stopping', category: 'BENIGN' }),
    );
  const stopped = worker.run().finally(async () => {
    startNoMore();
    await Promise.all([drain.finish(), delivering, mailing, beating]);
    await connection.close();
  });
  const isPolling = (): boolean => worker.getState() === 'RUNNING';
  return {
    stopped,
    isPolling,
    stop: () => {
      startNoMore();
      if (isPolling()) worker.shutdown();
      return stopped;
    },
  };
}
