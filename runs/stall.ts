import type { RunName } from '../billing/run.js';
import { type Stall, liveWorkers } from '../ledger/workers.js';
import { findWriteStall } from '../ledger/write-check.js';
import type { Environment } from '../platform/settings.js';
import { homeOnFullDisk } from '../stack/disk.js';
import { workflowIdOf } from '../workflows/messages.js';
import type { Connections } from './connections.js';

export type { Stall };

const NO_WORKER: Stall = {
  cause: 'no worker is running',
  remedy:
    'Run `billonce up`, or start your own `billonce worker`. ' +
    '`billonce service install` starts the embedded services at boot.',
};

/** What keeps the workers from doing any work, or that run's. Nothing, if one of them can. */
export async function findStall(
  { database, settings, environment }: Pick<Connections, 'database' | 'settings' | 'environment'>,
  run?: RunName,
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
    stalls.filter(({ workflowId }) => run && workflowId?.startsWith(workflowIdOf(taskQueue, run))),
  );
  const ofWorkers = workers.map(({ stalls }) => stalls.find(({ workflowId }) => !workflowId));
  const stall = (ofWorkers.includes(undefined) ? undefined : ofWorkers[0]) ?? ofRun[0];
  return stall && { cause: stall.cause, remedy: stall.remedy };
}

export function findDiskStall(environment: Environment): Stall | undefined {
  const home = homeOnFullDisk(environment);
  if (home === undefined) return undefined;
  return { cause: `the disk that holds ${home} is full`, remedy: 'Free some space on it.' };
}
