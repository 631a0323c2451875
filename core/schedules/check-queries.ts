import type { Queryable } from '../platform/database.js';
import type { Schedule } from './schedule.js';

export async function openCheck(
  database: Queryable,
  id: string,
  schedule: Schedule,
): Promise<void> {
  await database.query('INSERT INTO billonce.schedule_checks VALUES ($1, $2)', [id, schedule]);
}

export async function scheduleToCheck(
  database: Queryable,
  id: string,
): Promise<Schedule | undefined> {
  const { rows } = await database.query<{ schedule: Schedule }>(
    'SELECT schedule FROM billonce.schedule_checks WHERE id = $1 AND obstacles IS NULL',
    [id],
  );
  return rows[0]?.schedule;
}

export async function answerCheck(
  database: Queryable,
  id: string,
  obstacles: string[],
): Promise<void> {
  await database.query('UPDATE billonce.schedule_checks SET obstacles = $2 WHERE id = $1', [
    id,
    obstacles,
  ]);
}

/** Removes the check, and gives the worker's answer if there is one. */
export async function closeCheck(database: Queryable, id: string): Promise<string[] | undefined> {
  const { rows } = await database.query<{ obstacles: string[] | null }>(
    'DELETE FROM billonce.schedule_checks WHERE id = $1 RETURNING obstacles',
    [id],
  );
  return rows[0]?.obstacles ?? undefined;
}
