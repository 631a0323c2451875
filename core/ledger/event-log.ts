import type { Queryable } from '../platform/database.js';

/** A consumer of the event log reads it with `billonce.read_events`: see definitions/. */

/** Starts a cursor at the end of the log. A consumer that has one keeps it. */
export async function addConsumer(database: Queryable, name: string): Promise<void> {
  await database.query(
    `INSERT INTO billonce.event_consumers (name, unread)
     SELECT $1, ARRAY[int8range(coalesce(max(seq), 0) + 1, NULL)] FROM billonce.event_log
     ON CONFLICT DO NOTHING`,
    [name],
  );
}

export async function removeConsumer(database: Queryable, name: string): Promise<void> {
  await database.query('DELETE FROM billonce.event_consumers WHERE name = $1', [name]);
}
