import { addConsumer, removeConsumer } from '../../ledger/event-log.js';
import type { Queryable } from '../../platform/database.js';
import { Refusal } from '../../platform/errors.js';

/** Mail as a consumer of the event log. An event only says whose bills to look at. */

export interface QueueEntry {
  customer: string;
  /** Empty, unless this is for a notice ahead of a run. */
  planId: string;
  token: string;
}

/** When to look at the customer again. `soon` backs off, and `problem` is for the operator. */
export type NextLook = { at: Date | null } | { soon: true; problem?: string };

export interface MailStatus {
  isOn: boolean;
  /** Customers whose message waits for an operator, and why one of them does. */
  stuck: number;
  problem: string | null;
  /** Messages of the last week that may or may not have gone, and some of their customers. */
  unknown: number;
  unknownFor: string[];
}

const CONSUMER = 'mail';
const EVENTS_PER_READ = 10_000;

/** Starts at the end of the log, so that nobody is told of what happened before. */
export async function openMailQueue(database: Queryable): Promise<void> {
  await addConsumer(database, CONSUMER);
}

export async function closeMailQueue(database: Queryable): Promise<void> {
  await removeConsumer(database, CONSUMER);
  await database.query('DELETE FROM billonce.mail_queue');
}

export async function isMailOn(database: Queryable): Promise<boolean> {
  const { rowCount } = await database.query(
    'SELECT FROM billonce.event_consumers WHERE name = $1',
    [CONSUMER],
  );
  return rowCount === 1;
}

/** Queues a plan's customers who have an expired card or no method, and says how many are new. */
export async function queueAdvanceNotices(database: Queryable, planId: string): Promise<number> {
  if (!(await isMailOn(database))) {
    throw new Refusal(
      'E-mail is off. Set BILLONCE_SMTP_URL and BILLONCE_MAIL_FROM, and restart the worker.',
    );
  }
  const { rowCount } = await database.query(
    `INSERT INTO billonce.mail_queue (customer, plan_id)
     SELECT customer, plan_id FROM billonce.advance_notices WHERE plan_id = $1
       AND customer IN (SELECT customer FROM billonce.customers_to_charge WHERE plan_id = $1)
     ON CONFLICT DO NOTHING`,
    [planId],
  );
  return rowCount ?? 0;
}

async function queueNewEvents(database: Queryable): Promise<void> {
  for (;;) {
    const { rows } = await database.query<{ events: number }>(
      `WITH events AS (SELECT * FROM billonce.read_events($1, $2)),
       queued AS (
         INSERT INTO billonce.mail_queue (customer)
         SELECT DISTINCT customer FROM events, LATERAL (
           SELECT customer FROM billonce.event_log JOIN billonce.bills ON key = bill_key
           WHERE event_log.seq = events.seq LIMIT 1
         ) AS bill WHERE type IN ('bill.declined', 'bill.needs_customer')
         ON CONFLICT (customer, plan_id) DO UPDATE SET due_at = DEFAULT, token = DEFAULT, delays = 0
       )
       SELECT count(*) AS events FROM events`,
      [CONSUMER, EVENTS_PER_READ],
    );
    if (rows[0]?.events !== EVENTS_PER_READ) return;
  }
}

/** The lease only saves work. It is the claim on a message that keeps it from going twice. */
export async function leaseEntries(database: Queryable, limit: number): Promise<QueueEntry[]> {
  await queueNewEvents(database);
  const { rows } = await database.query<QueueEntry>(
    `WITH due AS MATERIALIZED (
       SELECT customer, plan_id FROM billonce.mail_queue WHERE due_at <= now()
       ORDER BY due_at LIMIT $1 FOR UPDATE SKIP LOCKED
     )
     UPDATE billonce.mail_queue AS entry SET due_at = now() + interval '1 minute', token = DEFAULT
     FROM due WHERE (entry.customer, entry.plan_id) = (due.customer, due.plan_id)
     RETURNING entry.customer, entry.plan_id AS "planId", token`,
    [limit],
  );
  return rows;
}

/** Does nothing if there has been an event or another lease since. */
export async function settleEntry(
  database: Queryable,
  { customer, planId, token }: QueueEntry,
  next: NextLook,
): Promise<void> {
  const entry = [customer, planId, token];
  if ('soon' in next) {
    await database.query(
      `UPDATE billonce.mail_queue SET delays = delays + 1, problem = $4,
         due_at = now() + interval '1 second' * 2 ^ least(delays, 10)
       WHERE (customer, plan_id, token) = ($1, $2, $3)`,
      [...entry, next.problem],
    );
  } else if (next.at) {
    // At least daily, since a new approval can move the window's end.
    await database.query(
      `UPDATE billonce.mail_queue
       SET delays = 0, problem = NULL, due_at = least($4, now() + interval '1 day')
       WHERE (customer, plan_id, token) = ($1, $2, $3)`,
      [...entry, next.at],
    );
  } else {
    await database.query(
      'DELETE FROM billonce.mail_queue WHERE (customer, plan_id, token) = ($1, $2, $3)',
      entry,
    );
  }
}

export async function mailStatus(database: Queryable): Promise<MailStatus> {
  const { rows } = await database.query<Omit<MailStatus, 'isOn'>>(
    `SELECT * FROM
       (SELECT count(problem) AS stuck, min(problem) AS problem FROM billonce.mail_queue) AS queue,
       (SELECT count(*) AS unknown, coalesce((array_agg(DISTINCT customer))[:5], '{}') AS "unknownFor"
        FROM billonce.messages WHERE status = 'unknown'
          -- A message that is on its way is stored as unknown too.
          AND at BETWEEN now() - interval '7 days' AND now() - interval '2 minutes') AS messages`,
  );
  return { ...(rows[0] as MailStatus), isOn: await isMailOn(database) };
}
