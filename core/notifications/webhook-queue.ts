import type { Reason } from '../domain/reasons.js';
import type { Status } from '../domain/statuses.js';
import { addConsumer, removeConsumer } from '../ledger/event-log.js';
import type { Queryable } from '../platform/database.js';
import { publicBillReason, withoutCustomerData } from './public-reason.js';

/**
 * Webhooks as a consumer of the event log. Each event that it reads becomes a delivery with its own
 * retries, so one that the receiver refuses holds up no other.
 */

export interface Notification {
  seq: number;
  id: string;
  type: string;
  at: Date;
  data: { reason: string | null; status?: Status };
  /** This one included. It also tells one lease from the next. */
  tries: number;
}

/** A bill's event has a status, and its reason as the ledger stores it. */
type Logged = Omit<Notification, 'data'> & {
  data: { reason: Reason | null; status: Status } | { reason: string | null; status?: undefined };
};

export interface FailedDelivery extends Pick<Notification, 'seq' | 'tries'> {
  error: string;
  waitMs: number;
}

export interface WebhookQueueStatus {
  hasReceiver: boolean;
  /** Counted up to `MAX_COUNTED`. */
  waiting: number;
  oldestSeconds: number;
  /** Why the oldest one was not delivered, if it has been tried. */
  lastError: string | null;
}

export const MAX_COUNTED = 100_000;
const CONSUMER = 'webhooks';
const EVENTS_PER_READ = 10_000;

/** Every event from now on is to be delivered. */
export async function openWebhookQueue(database: Queryable): Promise<void> {
  await addConsumer(database, CONSUMER);
}

/** Ends deliveries, discards those that wait, and says how many they were, up to `MAX_COUNTED`. */
export async function closeWebhookQueue(database: Queryable): Promise<number> {
  const { waiting } = await webhookQueueStatus(database);
  await removeConsumer(database, CONSUMER);
  await database.query('DELETE FROM billonce.webhook_deliveries');
  return waiting;
}

/** Reads to the end of the log, where a halt may be that must go first. */
async function queueNewEvents(database: Queryable): Promise<void> {
  for (;;) {
    const { rowCount } = await database.query(
      `INSERT INTO billonce.webhook_deliveries (seq, due_at, about_bill)
       SELECT seq, at, starts_with(type, 'bill.') FROM billonce.read_events($1, $2)`,
      [CONSUMER, EVENTS_PER_READ],
    );
    if (rowCount !== EVENTS_PER_READ) return;
  }
}

/** Takes notifications that are due. If the taker dies, they fall due again when the lease ends. */
export async function leaseNotifications(
  database: Queryable,
  limit: number,
  leaseMs: number,
): Promise<Notification[]> {
  await queueNewEvents(database);
  const { rows } = await database.query<Logged>(
    `WITH leased AS (
       UPDATE billonce.webhook_deliveries
       SET tries = tries + 1, due_at = now() + $2 * interval '1 millisecond'
       WHERE seq = ANY (ARRAY(
         SELECT seq FROM billonce.webhook_deliveries
         -- Naming both values lets the index skip all that is not due.
         WHERE about_bill IN (false, true) AND due_at <= now()
         ORDER BY about_bill, due_at LIMIT $1 FOR UPDATE SKIP LOCKED))
       RETURNING seq, tries
     )
     SELECT event.*, tries FROM leased,
       LATERAL (SELECT * FROM billonce.events WHERE seq = leased.seq LIMIT 1) AS event`,
    [limit, leaseMs],
  );
  return rows.map((row) => ({ ...row, data: { ...row.data, reason: reasonToSend(row) } }));
}

/** Decided on the way out, so that it also covers what an earlier version left waiting. */
function reasonToSend({ data: { status, reason } }: Logged): string | null {
  return status ? publicBillReason(status, reason) : reason && withoutCustomerData(reason);
}

/** Clears what was delivered, and puts off the rest unless another worker has leased it since. */
export async function settleNotifications(
  database: Queryable,
  delivered: number[],
  failures: FailedDelivery[],
): Promise<void> {
  await database.query(
    `WITH cleared AS (DELETE FROM billonce.webhook_deliveries WHERE seq = ANY ($1))
     UPDATE billonce.webhook_deliveries AS delivery
     SET due_at = now() + "waitMs" * interval '1 millisecond', last_error = error
     FROM json_to_recordset($2) AS given (seq bigint, tries integer, error text, "waitMs" integer)
     WHERE delivery.seq = ANY ($3) AND (delivery.seq, delivery.tries) = (given.seq, given.tries)`,
    [delivered, JSON.stringify(failures), failures.map(({ seq }) => seq)],
  );
}

export async function webhookQueueStatus(database: Queryable): Promise<WebhookQueueStatus> {
  const { rows } = await database.query<WebhookQueueStatus>(
    `WITH waiting AS (
       (SELECT seq, last_error FROM billonce.webhook_deliveries ORDER BY seq LIMIT $2)
       UNION ALL SELECT seq, NULL FROM billonce.unread_events($1, $2::integer)
     )
     SELECT EXISTS (SELECT FROM billonce.event_consumers WHERE name = $1) AS "hasReceiver",
       (SELECT least(count(*), $2) FROM waiting) AS waiting,
       coalesce(extract(epoch FROM now() - min(at)), 0)::float8 AS "oldestSeconds",
       min(last_error) AS "lastError"
     FROM (SELECT * FROM waiting ORDER BY seq LIMIT 1) AS oldest JOIN billonce.event_log USING (seq)`,
    [CONSUMER, MAX_COUNTED],
  );
  return rows[0] as WebhookQueueStatus;
}
