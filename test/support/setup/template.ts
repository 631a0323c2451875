import { ledgerSchema } from '../../../core/ledger/schema.js';
import { openDatabase } from '../../../core/platform/database.js';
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
  } finally {
    await database.end();
  }
  return nameOf(url);
}
