import type { CallOptions, Run } from '../call.js';
import { type Connections, withConnections } from '../connections.js';
import type { RunName } from '../domain/run.js';
import { runNameFrom } from './run-name.js';
import { type RunStatus, statusOf } from './run-status.js';
import { type StatusDetails, statusDetailsOf } from './status-details.js';
import { type Watcher, waitForFirstTries } from './wait.js';

export interface WaitOptions extends Watcher, CallOptions {
  /** Receives what `status` adds to a `RunStatus`, about once a second. */
  onDetails?: (details: StatusDetails | undefined) => void;
}

const DETAILS_EVERY_MS = 1000;

export function status(
  { period, series }: Run,
  options: CallOptions = {},
): Promise<RunStatus & StatusDetails> {
  const name = runNameFrom(period, series);
  return withConnections(['database'], options, async (connections) => {
    const [summary, details] = await Promise.all([
      statusOf(connections, name),
      statusDetailsOf(connections, name),
    ]);
    return { ...summary, ...details };
  });
}

export function wait({ period, series }: Run, options: WaitOptions = {}): Promise<RunStatus> {
  const name = runNameFrom(period, series);
  return withConnections(['database'], options, async (connections) => {
    const refreshDetails = detailsRefresher(connections, name, options);
    const onStatus = (seen: RunStatus): void => {
      refreshDetails();
      options.onStatus?.(seen);
    };
    const last = await waitForFirstTries(connections, name, { ...options, onStatus });
    return last ?? statusOf(connections, name);
  });
}

/** Reads in the background, so that a slow vault never holds up the counts. */
function detailsRefresher(
  connections: Connections,
  name: RunName,
  { onDetails }: WaitOptions,
): () => void {
  let dueAtMs = 0;
  return () => {
    if (onDetails === undefined || Date.now() < dueAtMs) return;
    dueAtMs = Infinity;
    void statusDetailsOf(connections, name)
      .catch(() => undefined)
      .then((details) => {
        dueAtMs = Date.now() + DETAILS_EVERY_MS;
        onDetails(details);
      });
  };
}
