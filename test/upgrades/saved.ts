import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { postgresProgram } from '../support/backup.js';
import { createTestDatabase } from '../support/database.js';

const FOLDER = fileURLToPath(new URL('../fixtures/releases', import.meta.url));

/** What a release left behind, which every later one must open. `save.ts` writes it. */
export const savedBy = (version, ...file) => join(FOLDER, version, ...file);
export const savedReleases = () => readdirSync(FOLDER);

/** The simulator's ids follow from the account's, and from the order in which objects are made. */
export const ACCOUNT = 'acct_saved';

/** The URL of a new database with one of a release's dumps, on which `statements` have then been run. */
export async function loadSaved(version, file, ...statements) {
  const url = await createTestDatabase();
  const steps = [
    `--file=${savedBy(version, file)}`,
    ...statements.map((sql) => `--command=${sql}`),
  ];
  await execa(await postgresProgram('psql'), ['--set=ON_ERROR_STOP=1', ...steps, url]);
  return url;
}
