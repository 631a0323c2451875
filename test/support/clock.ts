import { execute } from './create-database.js';
import { shiftDate } from './shifted-date.js';

export const DAY_MS = 86_400_000;

/**
 * Moves Node's time and that of the databases that follow it. The vault and the simulator read
 * those. Time goes on passing, and timers are not touched.
 */
export class Clock {
  offsetMs = 0;
  readonly #databaseUrls = new Set<string>();
  readonly #restoreDate = shiftDate(() => this.offsetMs);

  /** The database must have been through `prepareForClock`. */
  async govern(databaseUrl: string): Promise<void> {
    if (this.offsetMs !== 0) await execute(databaseUrl, timeFunctions(this.offsetMs));
    this.#databaseUrls.add(databaseUrl);
  }

  async advance(durationMs: number): Promise<void> {
    this.offsetMs += durationMs;
    const functions = timeFunctions(this.offsetMs);
    await Promise.all([...this.#databaseUrls].map((url) => execute(url, functions)));
  }

  /** It may go back only before anything has read the time. */
  moveTo(time: string): Promise<void> {
    return this.advance(Date.parse(time) - Date.now());
  }

  stop(): void {
    this.#restoreDate();
  }
}

/**
 * Call it before the database is migrated, since a column's default keeps the function it found.
 * Each database has its own catalog, and the vault's search path would pass over another schema.
 */
export function prepareForClock(databaseUrl: string): Promise<void> {
  return execute(
    databaseUrl,
    `ALTER FUNCTION pg_catalog.now RENAME TO real_now;
     ALTER FUNCTION pg_catalog.clock_timestamp RENAME TO real_clock_timestamp;
     ${timeFunctions(0)}`,
  );
}

function timeFunctions(offsetMs: number): string {
  const offset = `interval '${offsetMs / 1000} seconds'`;
  return `
    CREATE OR REPLACE FUNCTION pg_catalog.now() RETURNS timestamptz
    LANGUAGE sql STABLE PARALLEL SAFE RETURN real_now() + ${offset};
    CREATE OR REPLACE FUNCTION pg_catalog.clock_timestamp() RETURNS timestamptz
    LANGUAGE sql VOLATILE PARALLEL SAFE RETURN real_clock_timestamp() + ${offset};`;
}
