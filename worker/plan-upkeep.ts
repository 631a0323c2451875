import { setTimeout as sleep } from 'node:timers/promises';
import { prunePlans } from '../core/plans/prune.js';
import type { Database } from '../core/platform/database.js';
import { HOUR_MS } from '../core/platform/duration.js';
import { messageOf } from '../core/platform/errors.js';
import type { Logger } from '../core/platform/logger.js';

/** Prunes old plans now, and every hour until `stopping`. Never fails. */
export async function keepPruningPlans(
  database: Database,
  logger: Logger,
  stopping: AbortSignal,
): Promise<void> {
  while (!stopping.aborted) {
    await prunePlans(database, stopping).catch((error: unknown) => {
      if (!stopping.aborted) logger.warn({ cause: messageOf(error) }, 'Could not prune old plans');
    });
    await sleep(HOUR_MS, undefined, { signal: stopping }).catch(() => undefined);
  }
}
