import { describe, expect, onTestFinished, test } from 'vitest';
import { ledgerSchema } from '../../ledger/schema.js';
import { openDatabase } from '../../platform/database.js';
import { migrate, pendingMigrations } from '../../platform/migrations.js';
import { vaultSchema } from '../../vault/schema.js';
import { createTestDatabase } from '../support/database.js';

async function emptyDatabase() {
  const database = openDatabase(await createTestDatabase());
  onTestFinished(() => database.end());
  return database;
}

describe.each([ledgerSchema, vaultSchema])('the schema $name', (schema) => {
  test('is migrated once when several start at the same moment', async () => {
    const database = await emptyDatabase();
    const pending = await pendingMigrations(database, schema);

    const applied = await Promise.all([1, 2, 3].map(() => migrate(database, schema)));

    expect(applied.flat()).toEqual(pending);
    expect(await pendingMigrations(database, schema)).toEqual([]);
  });

  test('is refused once a newer version has upgraded it', async () => {
    const database = await emptyDatabase();
    await migrate(database, schema);
    await database.query(
      `INSERT INTO ${schema.name}.migrations (name, run_on) VALUES ('9999_future', now())`,
    );

    await expect(migrate(database, schema)).rejects.toThrow('newer billonce');
  });
});
