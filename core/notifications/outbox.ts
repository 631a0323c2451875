import type { Status } from '../domain/statuses.js';
import type { Queryable } from '../platform/database.js';
import { publicBillReason, withoutCustomerData } from './public-reason.js';

/** Triggers fill the outbox: see migrations/0007_notifications.sql. */

export interface Notification {
  seq: number;
  id: string;
  type: string;
  at: Date;
  data: { reason: string | null; status?: Status };
  /** This one included. It also tells one lease from the next. */
  tries: number;
}

export interface Setback extends Pick<Notification, 'seq' | 'tries'> {
  error: string;
  waitMs: number;
}

export interface OutboxStatus {
  hasReceiver: boolean;
  /** Counted up to `MAX_COUNTED`. */
  waiting: number;
  oldestSeconds: number;
  /** Why the oldest one was not delivered, if it has been tried. */
  lastError: string | null;
}

export const MAX_COUNTED = 100_000;

/** From now on, notifications are kept until they are delivered. */
export async function openOutbox(database: Queryable): Promise<void> {
  await database.query('INSERT INTO billonce.receiver DEFAULT VALUES ON CONFLICT DO NOTHING');
}

/** Keeps no more notifications, discards those that wait, and says how many they were. */
export async function closeOutbox(database: Queryable): Promise<number> {
  const { rowCount } = await database.query(
    'WITH closed AS (DELETE FROM billonce.receiver) DELETE FROM billonce.outbox',
  );
  return rowCount ?? 0;
}

/** Takes notifications that are due. If the taker dies, they fall due again when the lease ends. */
export async function leaseNotifications(
  database: Queryable,
  limit: number,
  leaseMs: number,
): Promise<Notification[]> {
  const { rows } = await database.query<Notification>(
    `UPDATE billonce.outbox SET tries = tries + 1, due_at = now() + $2 * interval '1 millisecond'
     WHERE seq = ANY (ARRAY(
       SELECT seq FROM billonce.outbox
       -- Naming both values lets the index skip all that is not due.
       WHERE about_bill IN (false, true) AND due_at <= now()
       ORDER BY about_bill, due_at LIMIT $1 FOR UPDATE SKIP LOCKED))
     RETURNING seq, id, type, at, data, tries`,
    [limit, leaseMs],
  );
  return rows.map((row) => ({ ...row, data: { ...row.data, reason: reasonToSend(row) } }));
}

/** Decided on the way out, so that it also covers what an earlier version left waiting. */
function reasonToSend({ data: { status, reason } }: Notification): string | null {
  return status ? publicBillReason(status, reason) : reason && withoutCustomerData(reason);
}

/** Clears what was delivered, and puts off the rest unless another worker has leased it since. */
export async function settleNotifications(
  database: Queryable,
  delivered: number[],
  setbacks: Setback[],
): Promise<void> {
  await database.query(
    `WITH cleared AS (DELETE FROM billonce.outbox WHERE seq = ANY ($1))
     UPDATE billonce.outbox
     SET due_at = now() + "waitMs" * interval '1 millisecond', last_error = error
     FROM json_to_recordset($2) AS given (seq bigint, tries integer, error text, "waitMs" integer)
     WHERE outbox.seq = ANY ($3) AND (outbox.seq, outbox.tries) = (given.seq, given.tries)`,
    [delivered, JSON.stringify(setbacks), setbacks.map(({ seq }) => seq)],
  );
}

export async function outboxStatus(database: Queryable): Promise<OutboxStatus> {
  const { rows } = await database.query<OutboxStatus>(
    `SELECT EXISTS (SELECT FROM billonce.receiver) AS "hasReceiver",
       (SELECT count(*) FROM (SELECT FROM billonce.outbox LIMIT ${MAX_COUNTED}) AS few) AS waiting,
       coalesce(extract(epoch FROM now() - min(at)), 0)::float8 AS "oldestSeconds",
       min(last_error) AS "lastError"
     FROM (SELECT at, last_error FROM billonce.outbox ORDER BY seq LIMIT 1) AS oldest`,
  );
  return rows[0] as OutboxStatus;
}
