import type { CallOptions, Run } from '../call.js';
import { withConnections } from '../connections.js';
import { runNameFrom } from './run-name.js';
import { type RunStatus, statusOf } from './run-status.js';
import { type StatusDetails, statusDetailsOf } from './status-details.js';
import { type Watcher, waitForFirstTries } from './wait.js';

export interface WaitOptions extends Watcher, CallOptions {}

/** Where a run stands. */
export async function status(
  { period, series }: Run,
  { environment }: CallOptions = {},
): Promise<RunStatus & StatusDetails> {
  const name = runNameFrom(period, series);
  return withConnections(
    ['database'],
    async (connections) => {
      const [standing, details] = await Promise.all([
        statusOf(connections, name),
        statusDetailsOf(connections, name),
      ]);
      return { ...standing, ...details };
    },
    environment,
  );
}

/**
 * Waits until every bill has had its first try, or the run has stopped. Aborting ends only the
 * wait, and gives the status as it then is.
 */
export async function wait({ period, series }: Run, options: WaitOptions = {}): Promise<RunStatus> {
  const name = runNameFrom(period, series);
  return withConnections(
    ['database'],
    async (connections) =>
      (await waitForFirstTries(connections, name, options)) ?? statusOf(connections, name),
    options.environment,
  );
}
