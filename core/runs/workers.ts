import type { Queryable } from '../platform/database.js';
import { SECOND_MS } from '../platform/duration.js';

/** Why open work is not being done, and what to do about it. */
export interface Stall {
  cause: string;
  remedy: string;
}

export interface Heartbeat {
  id: string;
  taskQueue: string;
  /** One with a `workflowId` holds up that workflow alone. */
  stalls: (Stall & { workflowId?: string })[];
}

export const HEARTBEAT_EVERY_MS = 5 * SECOND_MS;
const HEARTBEAT_LASTS_MS = 6 * HEARTBEAT_EVERY_MS;

export async function recordHeartbeat(database: Queryable, beat: Heartbeat): Promise<void> {
  await database.query(
    `WITH forgotten AS (
       DELETE FROM billonce.workers WHERE id <> $1 AND seen_at < now() - interval '1 day'
     )
     INSERT INTO billonce.workers VALUES ($1, $2, now(), $3)
     ON CONFLICT (id) DO UPDATE SET seen_at = now(), stalls = excluded.stalls`,
    [beat.id, beat.taskQueue, JSON.stringify(beat.stalls)],
  );
}

export async function forgetWorker(database: Queryable, id: string): Promise<void> {
  await database.query('DELETE FROM billonce.workers WHERE id = $1', [id]);
}

/** A heartbeat from before PostgreSQL started does not count: the machine may have rebooted. */
export async function liveWorkers(database: Queryable): Promise<Heartbeat[]> {
  const { rows } = await database.query<Heartbeat>(
    `SELECT id, task_queue AS "taskQueue", stalls FROM billonce.workers
     WHERE seen_at > greatest(now() - $1 * interval '1 ms', pg_postmaster_start_time())`,
    [HEARTBEAT_LASTS_MS],
  );
  return rows;
}
