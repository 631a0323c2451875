import { type Database, openDatabase } from '../../core/platform/database.js';
import { shiftDate } from './shifted-date.js';

export const DAY_MS = 86_400_000;

/**
 * Moves Node's time and that of the databases that follow it. The vault and the simulator read
 * those. Time goes on passing, and timers are not touched.
 */
export class Clock {
  offsetMs = 0;
  readonly #databases: Database[] = [];
  readonly #restoreDate = shiftDate(() => this.offsetMs);

  /** The database must have been through `prepareForClock`. */
  async govern(databaseUrl: string): Promise<void> {
    const database = openDatabase(databaseUrl, { application_name: 'clock' });
    this.#databases.push(database);
    if (this.offsetMs !== 0) await database.query(timeFunctions(this.offsetMs));
  }

  async advance(durationMs: number): Promise<void> {
    this.offsetMs += durationMs;
    const functions = timeFunctions(this.offsetMs);
    await Promise.all(this.#databases.map((database) => database.query(functions)));
  }

  /** It may go back only before anything has read the time. */
  moveTo(time: string): Promise<void> {
    return this.advance(Date.parse(time) - Date.now());
  }

  async stop(): Promise<void> {
    this.#restoreDate();
    await Promise.all(this.#databases.splice(0).map((database) => database.end()));
  }
}

/**
 * Call it before the database is migrated, since a column's default keeps the function it found.
 * Each database has its own catalog, and the vault's search path would pass over another schema.
 */
export async function prepareForClock(databaseUrl: string): Promise<void> {
  const database = openDatabase(databaseUrl);
  await database
    .query(
      `ALTER FUNCTION pg_catalog.now RENAME TO real_now;
       ALTER FUNCTION pg_catalog.clock_timestamp RENAME TO real_clock_timestamp;
       ${timeFunctions(0)}`,
    )
    .finally(() => database.end());
}

function timeFunctions(offsetMs: number): string {
  const offset = `interval '${offsetMs / 1000} seconds'`;
  return `
    CREATE OR REPLACE FUNCTION pg_catalog.now() RETURNS timestamptz
    LANGUAGE sql STABLE PARALLEL SAFE RETURN real_now() + ${offset};
    CREATE OR REPLACE FUNCTION pg_catalog.clock_timestamp() RETURNS timestamptz
    LANGUAGE sql VOLATILE PARALLEL SAFE RETURN real_clock_timestamp() + ${offset};`;
}
