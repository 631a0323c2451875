import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ledgerSchema } from '../../core/ledger/schema.js';
import { openDatabase } from '../../core/platform/database.js';
import { migrate, pendingMigrations, requireSchema } from '../../core/platform/migrations.js';
import { vaultSchema } from '../../vault/schema.js';
import { billonce } from '../support/cli.js';
import { createTestDatabase } from '../support/database.js';
import { loadSaved } from './saved.js';

async function emptyDatabase() {
  const database = openDatabase(await createTestDatabase());
  onTestFinished(() => database.end());
  return database;
}

/** The next revision of a schema, with one more file of definitions. */
async function revised(schema, sql) {
  const folder = await mkdtemp(join(tmpdir(), 'billonce-test-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  await cp(schema.definitions, folder, { recursive: true });
  await writeFile(join(folder, 'z_added.sql'), sql);
  return { ...schema, definitions: pathToFileURL(folder), revision: schema.revision + 1 };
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

  test('takes changed definitions as an upgrade, and never the older ones again', async () => {
    const database = await emptyDatabase();
    await migrate(database, schema);
    const newer = await revised(schema, `CREATE VIEW ${schema.name}.added AS SELECT 1 AS one`);

    await expect(requireSchema(database, newer)).rejects.toThrow('older billonce');
    expect(await migrate(database, newer)).toEqual(['definitions']);

    expect((await database.query(`TABLE ${schema.name}.added`)).rows).toEqual([{ one: 1 }]);
    await expect(migrate(database, schema)).rejects.toThrow('newer billonce');
    expect(await pendingMigrations(database, newer)).toEqual([]);
  });

  test('keeps no migration if a definition fails', async () => {
    const database = await emptyDatabase();
    const pending = await pendingMigrations(database, schema);

    await expect(migrate(database, await revised(schema, 'SELECT 1 / 0'))).rejects.toThrow('zero');

    expect(await pendingMigrations(database, schema)).toEqual(pending);
  });
});

test("a command leaves an older version's ledger as it is, and migrate upgrades it", async () => {
  const url = await loadSaved('0.1.0', 'dump.sql');
  const database = openDatabase(url);
  onTestFinished(() => database.end());
  const pending = await pendingMigrations(database, ledgerSchema);

  const refused = await billonce(['status'], { DATABASE_URL: url });

  expect(refused).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('billonce migrate'),
  });
  expect(await pendingMigrations(database, ledgerSchema)).toEqual(pending);
  await billonce(['migrate'], { DATABASE_URL: url });
  expect((await billonce(['status'], { DATABASE_URL: url })).stdout).toContain('monthly');
});
