import { readdir } from 'node:fs/promises';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Database, type Queryable, inTransaction } from './database.js';
import { Refusal } from './errors.js';

/** A PostgreSQL schema and the folder of numbered, forward-only SQL files that builds it. */
export interface Schema {
  name: string;
  migrations: URL;
}

/** The migrations that the database still lacks. A schema from a newer billonce is refused. */
export async function pendingMigrations(database: Queryable, schema: Schema): Promise<string[]> {
  const known = (await readdir(schema.migrations)).map((file) => basename(file, '.sql')).sort();
  const applied = await appliedMigrations(database, schema);
  const newer = applied.find((name) => !known.includes(name));
  if (newer !== undefined) {
    throw new Refusal(
      `The database schema ${schema.name} was upgraded by a newer billonce (${newer}). ` +
        'Upgrade this installation to the same version.',
    );
  }
  return known.filter((name) => !applied.includes(name));
}

/** Brings the schema up to date, all or nothing, and names what it applied. Safe to run twice at once. */
export async function migrate(database: Database, schema: Schema): Promise<string[]> {
  if ((await pendingMigrations(database, schema)).length === 0) return [];
  const { runner } = await import('node-pg-migrate');
  return inTransaction(database, async (transaction) => {
    // The runner's own lock belongs to the session, which a transaction pooler does not keep.
    await transaction.query('SELECT pg_advisory_xact_lock(hashtext($1))', [schema.name]);
    const { rowCount } = await transaction.query('SELECT FROM pg_namespace WHERE nspname = $1', [
      schema.name,
    ]);
    const applied = await runner({
      dbClient: transaction,
      dir: fileURLToPath(schema.migrations),
      direction: 'up',
      migrationsSchema: schema.name,
      migrationsTable: 'migrations',
      // Someone who was handed a ready-made schema may lack the right to create one.
      createMigrationsSchema: rowCount === 0,
      singleTransaction: true,
      noLock: true,
      log: () => undefined,
    });
    return applied.map(({ name }) => name);
  });
}

async function appliedMigrations(database: Queryable, schema: Schema): Promise<string[]> {
  const table = `${schema.name}.migrations`;
  const { rowCount } = await database.query('SELECT WHERE to_regclass($1) IS NOT NULL', [table]);
  if (rowCount === 0) return [];
  const { rows } = await database.query<{ name: string }>(`SELECT name FROM ${table}`);
  return rows.map(({ name }) => name);
}

/**
 * For a command that is not a service. It builds the schema in a database that has none, but never
 * upgrades one: the installation that runs the services could then no longer stop a run.
 */
export async function requireSchema(database: Database, schema: Schema): Promise<void> {
  if ((await pendingMigrations(database, schema)).length === 0) return;
  if ((await appliedMigrations(database, schema)).length === 0) await migrate(database, schema);
  // Asked again, since another command may have been building it.
  if ((await pendingMigrations(database, schema)).length === 0) return;
  throw new Refusal(
    `The database schema ${schema.name} is from an older billonce, and nothing was done. Use that ` +
      'version, or upgrade: stop its services, then run `billonce migrate` or `billonce up`.',
  );
}
