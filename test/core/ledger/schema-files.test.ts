import { readFile, readdir } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ledgerSchema } from '../../../core/ledger/schema.js';
import { openDatabase } from '../../../core/platform/database.js';
import { migrate } from '../../../core/platform/migrations.js';
import { vaultSchema } from '../../../vault/schema.js';
import { postgresProgram } from '../../support/backup.js';
import { createTestDatabase } from '../../support/database.js';

const HEADER = `-- The tables, types and indexes that the migrations build. For reading only: to bring it up to date,
-- run \`npx vitest run test/core/ledger/schema-files.test.ts --update\`.`;

/** What `pg_dump` says of a schema, less its settings and whatever the definitions hold. */
async function dump(url, { name }) {
  const options = ['--schema-only', '--no-owner', '--no-privileges', `--schema=${name}`, url];
  const { stdout } = await execa(await postgresProgram('pg_dump'), options);
  return stdout
    .split(/^-- Name: .*?; Type: /m)
    .slice(1)
    .filter((entry) => !/^(FUNCTION|VIEW|TRIGGER);/.test(entry))
    .map((entry) =>
      entry
        .replace(/^.*\n/, '')
        .replace(/^(--|SET |\\).*\n?/gm, '')
        .trim(),
    )
    .join('\n\n');
}

/** Each version of PostgreSQL words a dump in its own way, so dumps are compared in this server's. */
async function reworded(sql, schema) {
  const url = await createTestDatabase();
  const database = openDatabase(url);
  await database.query(sql).finally(() => database.end());
  return dump(url, schema);
}

describe.each([ledgerSchema, vaultSchema])('the schema $name', (schema) => {
  let url, database;
  beforeAll(async () => {
    url = await createTestDatabase();
    database = openDatabase(url);
    await migrate(database, schema);
  });
  afterAll(() => database.end());

  test('is what its schema.sql says, and a change to its definitions raises its revision', async () => {
    const file = fileURLToPath(new URL('../schema.sql', schema.migrations));
    const committed = await readFile(file, 'utf8');
    const [{ revision, digest }] = (await database.query(`TABLE ${schema.name}.definitions`)).rows;
    const [, lastRevision = 0, lastDigest] = /revision (\d+), digest (\w+)/.exec(committed) ?? [];
    if (digest !== lastDigest) {
      expect(revision, 'raise `revision` in schema.ts').toBeGreaterThan(Number(lastRevision));
    }

    const header = `${HEADER}\n-- Definitions: revision ${revision}, digest ${digest}\n\n`;
    const built = `${header}${await dump(url, schema)}\n`;
    const isTrue =
      committed.startsWith(header) &&
      (await reworded(committed, schema)) === (await reworded(built, schema));
    await expect(isTrue ? committed : built).toMatchFileSnapshot(file);
  });

  test('has no function, view or trigger that its definitions lack', async () => {
    const files = await readdir(schema.definitions);
    const texts = files.map((file) => readFile(new URL(file, schema.definitions), 'utf8'));
    const defined = (await Promise.all(texts))
      .join('\n')
      .matchAll(/^CREATE (?:OR REPLACE FUNCTION|OR REPLACE VIEW|TRIGGER) (?:\w+\.)?(\w+)/gm);

    const { rows } = await database.query(
      `SELECT proname AS name FROM pg_proc WHERE pronamespace = $1::regnamespace
       UNION ALL SELECT relname FROM pg_class WHERE relnamespace = $1::regnamespace AND relkind = 'v'
       UNION ALL SELECT tgname FROM pg_trigger WHERE NOT tgisinternal`,
      [schema.name],
    );

    expect(rows.map(({ name }) => name).sort()).toEqual(
      [...defined].map(([, name]) => name).sort(),
    );
  });
});
