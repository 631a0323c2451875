import { ledgerSchema } from '../../../core/ledger/schema.js';
import { type Database, openDatabase } from '../../../core/platform/database.js';
import { migrate } from '../../../core/platform/migrations.js';
import { vaultSchema } from '../../../vault/schema.js';
import { prepareForClock } from '../clock.js';
import { createDatabase, nameOf } from '../create-database.js';

/** The name of a database with both schemas. Copying it is much quicker than migrating another. */
export async function createTemplate(serverUrl: string): Promise<string> {
  const url = await createDatabase(serverUrl);
  await prepareForClock(url);
  const database = openDatabase(url);
  try {
    await migrate(database, vaultSchema);
    await migrate(database, ledgerSchema);
    await tidyCatalog(database);
  } finally {
    await database.end();
  }
  await cacheCatalog(url);
  return nameOf(url);
}

/** Or each copy would clear the migrations' dead rows again. Other tables keep their estimates. */
async function tidyCatalog(database: Database): Promise<void> {
  const { rows } = await database.query(
    `SELECT string_agg(oid::regclass::text, ', ') AS tables FROM pg_class
     WHERE relnamespace = 'pg_catalog'::regnamespace AND relkind = 'r' AND NOT relisshared`,
  );
  await database.query(`VACUUM FULL ${rows[0].tables}`);
  await database.query(`VACUUM FREEZE ${rows[0].tables}`);
}

/** A first connection leaves a file that describes the catalog. Or each copy would make its own. */
async function cacheCatalog(url: string): Promise<void> {
  const database = openDatabase(url);
  await database.query('SELECT').finally(() => database.end());
}
