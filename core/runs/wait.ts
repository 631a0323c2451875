import { setTimeout as sleep } from 'node:timers/promises';
import type { Connections } from '../connections.js';
import type { RunName } from '../domain/run.js';
import { MINUTE_MS } from '../platform/duration.js';
import { Refusal } from '../platform/errors.js';
import { type RunStatus, statusOf } from './run-status.js';

export interface Watcher {
  onStatus?: (status: RunStatus) => void;
  /** Called when the ledger cannot be read. The wait goes on, as the run does. */
  onTrouble?: (error: unknown) => void;
  signal?: AbortSignal;
}

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 1000;
/** Unknown outcomes get this many settle waits to clear up before they are reported. */
const SETTLE_WAITS = 12;
/** Long enough for a service to be restarted. */
const STALL_TIMEOUT_MS = 2 * MINUTE_MS;

/** Polls the run's status until the signal is aborted. */
async function* watchRun(
  connections: Connections,
  name: RunName,
  { onTrouble, signal }: Watcher = {},
): AsyncGenerator<RunStatus> {
  for (let pauseMs = FIRST_PAUSE_MS; !signal?.aborted;) {
    try {
      yield await statusOf(connections, name);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      onTrouble?.(error);
    }
    await sleep(pauseMs);
    pauseMs = Math.min(pauseMs * 1.1, LONGEST_PAUSE_MS);
  }
}

/**
 * Waits until every bill has had its first try, or the run has stopped or stays stalled. It gives
 * undefined if aborted.
 */
export async function waitForFirstTries(
  connections: Connections,
  name: RunName,
  options: Watcher = {},
): Promise<RunStatus | undefined> {
  let giveUpAtMs: number | undefined;
  let stalledAtMs: number | undefined;
  for await (const status of watchRun(connections, name, options)) {
    options.onStatus?.(status);
    stalledAtMs = status.stall ? (stalledAtMs ?? Date.now()) : undefined;
    if (stalledAtMs !== undefined && Date.now() - stalledAtMs > STALL_TIMEOUT_MS) return status;
    if (!status.idle) continue;
    if (status.state !== 'active') return status;
    if (status.counts.pending) continue;
    giveUpAtMs ??= Date.now() + SETTLE_WAITS * connections.settings.BILLONCE_SETTLE_WAIT;
    if (!status.counts.unknown || Date.now() > giveUpAtMs) return status;
  }
  return undefined;
}
