import { createHash } from 'node:crypto';
import { readFile, readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Database, type Queryable, type Transaction, inTransaction } from './database.js';
import { Refusal } from './errors.js';

/** A PostgreSQL schema and the two folders of SQL files that build it, each in name order. */
export interface Schema {
  name: string;
  /** Tables, types and indexes. Each file is applied once. */
  migrations: URL;
  /** Functions, views and triggers. All the files are applied again at every upgrade. */
  definitions: URL;
  /** Raise it with every change to the definitions. It tells newer ones from older ones. */
  revision: number;
}

interface SqlFile {
  name: string;
  sql: string;
}

interface Upgrade {
  migrations: SqlFile[];
  definitions: SqlFile[];
  digest: string;
}

/** What the database still lacks. A schema from a newer billonce is refused. */
export async function pendingMigrations(database: Queryable, schema: Schema): Promise<string[]> {
  return stepsOf(await pendingUpgrade(database, schema));
}

/** Brings the schema up to date, all or nothing, and names what it applied. Safe to run twice at once. */
export async function migrate(database: Database, schema: Schema): Promise<string[]> {
  if ((await pendingUpgrade(database, schema)) === undefined) return [];
  return inTransaction(database, async (transaction) => {
    // The check below must see what the lock's last holder committed, which may be a newer schema.
    await transaction.query('SET TRANSACTION ISOLATION LEVEL READ COMMITTED');
    await transaction.query('SELECT pg_advisory_xact_lock(hashtext($1))', [schema.name]);
    await createBookkeeping(transaction, schema);
    const upgrade = await pendingUpgrade(transaction, schema);
    if (upgrade !== undefined) await apply(transaction, schema, upgrade);
    return stepsOf(upgrade);
  });
}

/**
 * For a command that is not a service. It builds the schema in a database that has none, but never
 * upgrades one: the installation that runs the services could then no longer stop a run.
 */
export async function requireSchema(database: Database, schema: Schema): Promise<void> {
  if ((await pendingUpgrade(database, schema)) === undefined) return;
  if ((await rowsOf(database, schema, 'migrations')).length === 0) await migrate(database, schema);
  // Asked again, since another command may have been building it.
  if ((await pendingUpgrade(database, schema)) === undefined) return;
  throw new Refusal(
    `The database schema ${schema.name} is from an older billonce, and nothing was done. Use that ` +
      'version, or upgrade: stop its services, then run `billonce migrate` or `billonce up`.',
  );
}

async function pendingUpgrade(database: Queryable, schema: Schema): Promise<Upgrade | undefined> {
  const known = await readFolder(schema.migrations);
  const applied = (await rowsOf(database, schema, 'migrations')).map(({ name }) => name);
  const [stored] = await rowsOf(database, schema, 'definitions');
  const newer =
    applied.find((name) => !known.some((file) => file.name === name)) ??
    (stored && stored.revision > schema.revision ? `revision ${stored.revision}` : undefined);
  if (newer !== undefined) {
    throw new Refusal(
      `The database schema ${schema.name} was upgraded by a newer billonce (${newer}). ` +
        'Upgrade this installation to the same version.',
    );
  }
  const migrations = known.filter(({ name }) => !applied.includes(name));
  const definitions = await readFolder(schema.definitions);
  const digest = createHash('sha256').update(JSON.stringify(definitions)).digest('hex');
  const isCurrent = migrations.length === 0 && stored?.digest === digest;
  return isCurrent ? undefined : { migrations, definitions, digest };
}

function stepsOf(upgrade: Upgrade | undefined): string[] {
  return upgrade ? [...upgrade.migrations.map(({ name }) => name), 'definitions'] : [];
}

async function apply(transaction: Transaction, schema: Schema, upgrade: Upgrade): Promise<void> {
  for (const { name, sql } of upgrade.migrations) {
    await transaction.query(sql);
    await transaction.query(
      `INSERT INTO ${schema.name}.migrations (name, run_on) VALUES ($1, now())`,
      [name],
    );
  }
  for (const { sql } of upgrade.definitions) await transaction.query(sql);
  await transaction.query(
    `INSERT INTO ${schema.name}.definitions (revision, digest) VALUES ($1, $2)
     ON CONFLICT (only_row) DO UPDATE SET revision = $1, digest = $2`,
    [schema.revision, upgrade.digest],
  );
}

async function createBookkeeping(transaction: Transaction, { name }: Schema): Promise<void> {
  // A user who was handed a ready-made schema may not even run CREATE SCHEMA IF NOT EXISTS.
  const found = await transaction.query('SELECT FROM pg_namespace WHERE nspname = $1', [name]);
  if (found.rowCount === 0) await transaction.query(`CREATE SCHEMA ${name}`);
  await transaction.query(
    `CREATE TABLE IF NOT EXISTS ${name}.migrations (
       id serial PRIMARY KEY, name varchar(255) NOT NULL, run_on timestamp NOT NULL);
     CREATE TABLE IF NOT EXISTS ${name}.definitions (
       only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
       revision integer NOT NULL, digest text NOT NULL)`,
  );
}

interface Bookkeeping {
  migrations: { name: string };
  definitions: { revision: number; digest: string };
}

/** None if the table is yet to be made. */
async function rowsOf<Table extends keyof Bookkeeping>(
  database: Queryable,
  schema: Schema,
  table: Table,
): Promise<Bookkeeping[Table][]> {
  const name = `${schema.name}.${table}`;
  const { rowCount } = await database.query('SELECT WHERE to_regclass($1) IS NOT NULL', [name]);
  return rowCount === 0 ? [] : (await database.query<Bookkeeping[Table]>(`TABLE ${name}`)).rows;
}

async function readFolder(url: URL): Promise<SqlFile[]> {
  const folder = fileURLToPath(url);
  const files = (await readdir(folder)).filter((file) => file.endsWith('.sql')).sort();
  return Promise.all(
    files.map(async (file) => ({
      name: basename(file, '.sql'),
      // A checkout's line endings must not make two installations of one version differ.
      sql: (await readFile(join(folder, file), 'utf8')).replaceAll('\r\n', '\n'),
    })),
  );
}
