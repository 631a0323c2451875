import { setTimeout as sleep } from 'node:timers/promises';
import { type Database, openDatabase } from '../platform/database.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../platform/duration.js';
import { messageOf } from '../platform/errors.js';
import type { Logger } from '../platform/logger.js';
import { type Settings, required } from '../platform/settings.js';
import {
  type FailedDelivery,
  closeWebhookQueue,
  leaseNotifications,
  openWebhookQueue,
  webhookQueueStatus,
  settleNotifications,
} from './webhook-queue.js';
import type { Send } from './receiver.js';

/** How many notifications a worker has on their way at once. */
export const WAVE_SIZE = 32;
/** Well beyond a send's timeout. */
const LEASE_MS = MINUTE_MS;
const IDLE_MS = SECOND_MS;
const FIRST_RETRY_MS = 5 * SECOND_MS;
const MAX_RETRY_MS = HOUR_MS;
const MAX_REST_MS = MINUTE_MS;
const QUERY_TIMEOUT_MS = 15 * SECOND_MS;

export interface Wave {
  delivered: number;
  failures: FailedDelivery[];
}

/** Starts or ends the webhooks' cursor. Only `none` ends it, so a forgotten setting loses nothing. */
export async function declareReceiver(
  database: Database,
  { BILLONCE_WEBHOOK_URL: url }: Settings,
  logger: Logger,
): Promise<void> {
  if (url === 'none') {
    const discarded = await closeWebhookQueue(database);
    if (discarded > 0) logger.warn({ discarded }, 'Discarded the notifications that were waiting');
  } else if (url !== undefined) {
    await openWebhookQueue(database);
  } else if ((await webhookQueueStatus(database)).hasReceiver) {
    logger.warn(
      'This ledger keeps notifications, and this worker will not send them. ' +
        'Set BILLONCE_WEBHOOK_URL to the receiver, or to none to stop keeping them.',
    );
  }
}

/** Sends the notifications that are next due. No transaction is open meanwhile. */
export async function deliverWave(database: Database, send: Send): Promise<Wave> {
  const leased = await leaseNotifications(database, WAVE_SIZE, LEASE_MS);
  const delivered: number[] = [];
  const failures: FailedDelivery[] = [];
  await Promise.all(
    leased.map(async (notification) => {
      const { seq, tries } = notification;
      try {
        await send(notification);
        delivered.push(seq);
      } catch (error) {
        const waitMs = Math.min(FIRST_RETRY_MS * 2 ** (tries - 1), MAX_RETRY_MS);
        failures.push({ seq, tries, error: messageOf(error), waitMs });
      }
    }),
  );
  if (leased.length > 0) await settleNotifications(database, delivered, failures);
  return { delivered: delivered.length, failures };
}

/** Backs off while nothing gets through, so a dead receiver costs one wave a minute at any backlog. */
export function restAfter({ delivered, failures }: Wave, lastRestMs: number): number {
  if (delivered > 0) return 0;
  return failures.length > 0 ? longerThan(lastRestMs) : IDLE_MS;
}

function longerThan(restMs: number): number {
  return Math.min(Math.max(2 * restMs, IDLE_MS), MAX_REST_MS);
}

/** Delivers until `stopping`, on a connection of its own, so that billing never waits for it. */
export async function keepDelivering(
  settings: Settings,
  send: Send,
  logger: Logger,
  stopping: AbortSignal,
): Promise<void> {
  const database = openDatabase(required(settings, 'DATABASE_URL'), {
    max: 1,
    query_timeout: QUERY_TIMEOUT_MS,
  });
  let restMs = 0;
  while (await sleep(restMs, true, { signal: stopping }).catch(() => false)) {
    try {
      const wave = await deliverWave(database, send);
      restMs = restAfter(wave, restMs);
      const [first] = wave.failures;
      if (first === undefined) continue;
      const fields = { undelivered: wave.failures.length, cause: first.error };
      logger.warn(fields, 'Notifications were not accepted, and will be sent again');
    } catch (error) {
      restMs = longerThan(restMs);
      logger.warn({ cause: messageOf(error) }, 'Notifications could not be read from the ledger');
    }
  }
  await database.end();
}
