import pg from 'pg';
import { type Transaction, inTransaction, openDatabase } from '../core/platform/database.js';
import { LEDGER_USER, SUPERUSER, VAULT_USER, databaseUrl } from './addresses.js';
import type { DatabaseUsers } from './state.js';

/** What is in a schema. A table takes its indexes, sequences and row type along with it. */
const OBJECTS = `
  SELECT 'TABLE ' || oid::regclass AS name FROM pg_class
  WHERE relnamespace = $1::regnamespace AND relkind IN ('r', 'p', 'v', 'm', 'S') AND NOT EXISTS (
    SELECT FROM pg_depend WHERE objid = pg_class.oid AND relkind = 'S' AND deptype IN ('a', 'i'))
  UNION ALL
  SELECT 'ROUTINE ' || oid::regprocedure FROM pg_proc WHERE pronamespace = $1::regnamespace
  UNION ALL
  SELECT 'TYPE ' || oid::regtype FROM pg_type
  WHERE typnamespace = $1::regnamespace AND (typtype IN ('d', 'e') OR typrelid IN (
    SELECT oid FROM pg_class WHERE relkind = 'c'))`;

/**
 * Gives the ledger and the vault an ordinary user each, which owns the schema of its name, so that
 * a worker cannot change the vault's grants. A cluster starts with the ledger's user as its
 * superuser, whether it is new or 0.1.0 made it. An interrupted call can be repeated.
 */
export async function separateUsers(
  port: number,
  ledgerPassword: string,
  users: DatabaseUsers,
): Promise<void> {
  const isPending = await asUser(databaseUrl(port, ledgerPassword), async (transaction) => {
    const { rows } = await transaction.query<{ name: string }>(
      'SELECT rolname AS name FROM pg_roles WHERE rolsuper',
    );
    const superusers = rows.map(({ name }) => name);
    if (!superusers.includes(SUPERUSER)) {
      await createUser(transaction, `${SUPERUSER} SUPERUSER`, users[SUPERUSER]);
    }
    return superusers.includes(LEDGER_USER);
  });
  if (!isPending) return;

  await asUser(databaseUrl(port, users[SUPERUSER], SUPERUSER), async (transaction) => {
    // A cluster's first user cannot be demoted, so it gives up its name and its login instead.
    await transaction.query(`ALTER USER ${LEDGER_USER} NOLOGIN PASSWORD NULL;
      ALTER USER ${LEDGER_USER} RENAME TO bootstrap;
      REVOKE CREATE ON SCHEMA public FROM PUBLIC`);
    await createOwner(transaction, LEDGER_USER, ledgerPassword);
    await createOwner(transaction, VAULT_USER, users[VAULT_USER]);
  });
}

async function asUser<Result>(
  url: string,
  work: (transaction: Transaction) => Promise<Result>,
): Promise<Result> {
  const database = openDatabase(url);
  return inTransaction(database, work).finally(() => database.end());
}

async function createUser(transaction: Transaction, user: string, password: string): Promise<void> {
  // A statement that fails is logged whole, and this one holds a password.
  await transaction.query(`SET LOCAL log_min_error_statement = panic`);
  await transaction.query(`CREATE USER ${user} PASSWORD ${pg.escapeLiteral(password)}`);
}

/** `REASSIGN OWNED` refuses a cluster's first user, so each object is handed over by name. */
async function createOwner(
  transaction: Transaction,
  name: string,
  password: string,
): Promise<void> {
  await createUser(transaction, name, password);
  await transaction.query(`CREATE SCHEMA IF NOT EXISTS ${name}`);
  const { rows } = await transaction.query<{ name: string }>(OBJECTS, [name]);
  for (const object of [`SCHEMA ${name}`, ...rows.map((row) => row.name)]) {
    await transaction.query(`ALTER ${object} OWNER TO ${name}`);
  }
}
