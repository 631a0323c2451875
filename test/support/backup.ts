import { realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { findPostgres } from '../../embedded/programs/postgres.js';

/** One of PostgreSQL's programs, of the same version as the server. */
export async function postgresProgram(name) {
  const server = await realpath(join(await findPostgres(process.env), 'postgres'));
  return join(dirname(server), name);
}

/** A dump of the ledger and the vault, as `pg_dump` makes it. */
export async function backUp({ environment, folder }) {
  const file = join(folder, 'backup.dump');
  await execa(await postgresProgram('pg_dump'), [
    '--format=custom',
    `--file=${file}`,
    environment.DATABASE_URL,
  ]);
  return file;
}

/** Puts the dump back under the running services. */
export async function restore({ environment }, file) {
  const options = ['--clean', '--if-exists', '--single-transaction'];
  await execa(await postgresProgram('pg_restore'), [
    ...options,
    `--dbname=${environment.DATABASE_URL}`,
    file,
  ]);
}
