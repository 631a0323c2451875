import { fileURLToPath } from 'node:url';
import { NativeConnection, Worker } from '@temporalio/worker';
import type { ActivityContext } from '../activities/context.js';
import { type Activities, createActivities } from '../activities/index.js';
import type { Connections } from '../runs/connections.js';
import { temporalOptions } from '../runs/temporal.js';
import { wakeRun } from '../runs/workflow.js';
import { HEARTBEAT_INTERVAL_MS, activityInterceptor } from './activity-interceptor.js';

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
}

/** A child holds its workflow task while its local activities wait for Stripe. */
const SLOTS = 400;
const SHUTDOWN_GRACE = '60 seconds';

export async function startWorker(
  connections: Connections,
  { bundlePath, decorate = (activities) => activities }: WorkerOptions = {},
): Promise<RunningWorker> {
  const { settings, environment } = connections;
  const stopping = new AbortController();
  const context: ActivityContext = {
    ...(await connections.books()),
    wake: async (run) => wakeRun(await connections.temporal(), settings, run),
    stopping: stopping.signal,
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
    interceptors: { activity: [activityInterceptor] },
    maxConcurrentWorkflowTaskExecutions: SLOTS,
    maxConcurrentLocalActivityExecutions: SLOTS,
    maxConcurrentActivityTaskExecutions: SLOTS,
    maxCachedWorkflows: 2 * SLOTS,
    // New children all arrive on the shared queue.
    maxConcurrentWorkflowTaskPolls: 10,
    nonStickyToStickyPollRatio: 0.5,
    stickyQueueScheduleToStartTimeout: '5 seconds',
    maxHeartbeatThrottleInterval: HEARTBEAT_INTERVAL_MS,
    shutdownGraceTime: SHUTDOWN_GRACE,
    shutdownForceTime: '90 seconds',
  });

  const stopped = worker.run().finally(() => connection.close());
  const isPolling = (): boolean => worker.getState() === 'RUNNING';
  return {
    stopped,
    isPolling,
    stop: () => {
      stopping.abort(new Error('The worker is stopping'));
      if (isPolling()) worker.shutdown();
      return stopped;
    },
  };
}
