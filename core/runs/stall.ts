import { describeFullDisk, homeOnFullDisk } from '../../embedded/disk.js';
import { REFUNDS, workflowIdOf } from '../../workflows/messages.js';
import type { Connections } from '../connections.js';
import type { RunName } from '../domain/run.js';
import type { Run } from '../ledger/runs.js';
import { findWriteStall } from './write-check.js';
import type { Environment } from '../platform/settings.js';
import { pendingRefundsOf } from '../refunds/queries.js';
import { runArguments } from './run-name.js';
import { type Stall, liveWorkers } from './workers.js';
import { isWorkflowOpen } from './workflow.js';

export type { Stall };

/** Refunds fall due before their workflow is started. */
const REFUND_START_GRACE_MS = 5000;

const NO_WORKER: Stall = {
  cause: 'no worker is running',
  remedy:
    'Run `billonce up`, or start your own `billonce worker`. ' +
    '`billonce service install` starts the embedded services at boot.',
};

/** What keeps the workers from doing any work, or those runs'. Nothing, if one of them can. */
export async function findStall(
  { database, settings, environment }: Pick<Connections, 'database' | 'settings' | 'environment'>,
  ...runs: RunName[]
): Promise<Stall | undefined> {
  const fullDisk = findDiskStall(environment);
  if (fullDisk) return fullDisk;

  const { BILLONCE_TASK_QUEUE: queue, TEMPORAL_ADDRESS: temporal } = settings;
  const live = await liveWorkers(database);
  // A worker that cannot write its heartbeat looks like none at all.
  if (live.length === 0) return (await findWriteStall(database)) ?? NO_WORKER;
  // Someone who reads only the ledger need not know the task queue.
  const workers = live.filter(({ taskQueue }) => temporal === undefined || taskQueue === queue);
  if (workers.length === 0) {
    return {
      cause: `no worker polls the task queue ${queue}`,
      remedy: 'Give the workers and the commands the same BILLONCE_TASK_QUEUE.',
    };
  }

  const ofRun = workers.flatMap(({ taskQueue, stalls }) =>
    stalls.filter(({ workflowId }) =>
      runs.some((run) => workflowId?.startsWith(workflowIdOf(taskQueue, run))),
    ),
  );
  const ofWorkers = workers.map(({ stalls }) => stalls.find(({ workflowId }) => !workflowId));
  const stall = (ofWorkers.includes(undefined) ? undefined : ofWorkers[0]) ?? ofRun[0];
  return stall && { cause: stall.cause, remedy: stall.remedy };
}

/** Nothing, if the run has no open bill or refund. */
export async function findRunStall(connections: Connections, run: Run): Promise<Stall | undefined> {
  const refunds = await pendingRefundsOf(connections.database, run);
  if (run.finishedAt !== null && !refunds.anyOpen) return undefined;
  const stall = await findStall(connections, run);
  const isRefundOverdue = (refunds.waitMs ?? 0) < -REFUND_START_GRACE_MS;
  if (stall || !isRefundOverdue || !(await hasLostRefundWorkflow(connections, run))) return stall;
  return {
    cause: 'the workflow of its refunds was terminated or lost',
    remedy: `To see them, and how to go on: billonce refund ${runArguments(run)} --status`,
  };
}

/** False if Temporal cannot be asked: the ledger's word then stands. */
export async function hasLostRefundWorkflow(connections: Connections, run: Run): Promise<boolean> {
  const isOpen = await connections
    .temporal()
    .then((temporal) => isWorkflowOpen(temporal, connections.settings, run, REFUNDS))
    .catch(() => true);
  return !isOpen && (await pendingRefundsOf(connections.database, run)).anyOpen;
}

export function findDiskStall(environment: Environment): Stall | undefined {
  const home = homeOnFullDisk(environment);
  return home === undefined ? undefined : describeFullDisk(home);
}
