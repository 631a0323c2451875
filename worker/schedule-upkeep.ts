import { setTimeout as sleep } from 'node:timers/promises';
import type { Connections } from '../core/connections.js';
import { HOUR_MS } from '../core/platform/duration.js';
import { messageOf } from '../core/platform/errors.js';
import type { Logger } from '../core/platform/logger.js';
import { ensurePoller } from '../core/reconciliation/poller.js';
import { syncSchedules } from '../core/schedules/sync.js';

/** Rebuilds Temporal's Schedules now, and at every poll interval until `stopping`. Never fails. */
export async function maintainSchedules(
  connections: Connections,
  logger: Logger,
  stopping: AbortSignal,
): Promise<void> {
  const intervalMs = Math.min(connections.settings.BILLONCE_POLL_INTERVAL, HOUR_MS);
  const warn = (error: unknown): void => {
    if (stopping.aborted) return;
    logger.warn({ cause: messageOf(error) }, "Could not bring Temporal's Schedules up to date");
  };
  while (!stopping.aborted) {
    await syncSchedules(connections, warn).catch(warn);
    await ensurePoller(connections).catch(warn);
    await sleep(intervalMs, undefined, { signal: stopping }).catch(() => undefined);
  }
}
