import type { EventMark } from '../domain/stripe-event.js';
import type { Queryable } from '../platform/database.js';
import type { Slice } from '../stripe/split-list.js';

export interface EventCursor {
  /** When the last pass that reached the end of the list began. At first, when the first run did. */
  caughtUpAtMs: number;
  newest: EventMark | null;
  /** The seconds before `newest` have been listed a second time. */
  lookedBehind: boolean;
  /** Spans before `newest` that an interrupted pass had yet to read. */
  unread: Slice[];
  /** The ledger's clock. */
  nowMs: number;
}

interface CursorRow {
  caughtUpAt: Date;
  eventId: string | null;
  createdAt: Date | null;
  lookedBehind: boolean;
  unread: Slice[];
  now: Date;
}

/** Nothing, while the ledger has no run. */
export async function readEventCursor(database: Queryable): Promise<EventCursor | undefined> {
  const { rows } = await database.query<CursorRow>(
    `SELECT coalesce(caught_up_at, first_run_at) AS "caughtUpAt", event_id AS "eventId",
       event_created_at AS "createdAt", coalesce(looked_behind, true) AS "lookedBehind",
       coalesce(unread, '[]') AS unread, now()
     FROM (SELECT min(created_at) AS first_run_at FROM billonce.runs) AS runs
     LEFT JOIN billonce.event_cursor ON true
     WHERE first_run_at IS NOT NULL`,
  );
  if (rows[0] === undefined) return undefined;
  const { caughtUpAt, eventId, createdAt, lookedBehind, unread, now } = rows[0];
  return {
    caughtUpAtMs: caughtUpAt.getTime(),
    newest: eventId && createdAt ? { id: eventId, createdAtMs: createdAt.getTime() } : null,
    lookedBehind,
    unread,
    nowMs: now.getTime(),
  };
}

/** A slow copy of a pass may move the cursor back, which only repeats work. */
export async function saveEventCursor(
  database: Queryable,
  { caughtUpAtMs, newest, lookedBehind, unread }: EventCursor,
): Promise<void> {
  await database.query(
    `INSERT INTO billonce.event_cursor (caught_up_at, event_id, event_created_at, looked_behind, unread)
     VALUES ($1, $2, $3, $4, $5)
     ON CONFLICT (only_row) DO UPDATE
     SET (caught_up_at, event_id, event_created_at, looked_behind, unread) = ($1, $2, $3, $4, $5)`,
    [
      new Date(caughtUpAtMs),
      newest?.id,
      newest && new Date(newest.createdAtMs),
      lookedBehind,
      JSON.stringify(unread),
    ],
  );
}

/** Payments of the runs that began in the last 30 days. Stripe's read allowance grows with them. */
export async function countRecentPayments(database: Queryable): Promise<number> {
  const { rows } = await database.query<{ payments: number }>(
    `SELECT coalesce(sum(bills), 0)::bigint AS payments
     FROM billonce.tallies JOIN billonce.runs ON runs.id = run_id
     WHERE status = 'paid' AND created_at > now() - interval '30 days'`,
  );
  return rows[0]?.payments ?? 0;
}

export async function anyBillWaits(database: Queryable): Promise<boolean> {
  const { rowCount } = await database.query(
    'SELECT FROM billonce.tallies WHERE billonce.is_waiting(status) HAVING sum(bills) > 0',
  );
  return rowCount === 1;
}
