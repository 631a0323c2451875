import { realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { findPostgres } from '../../stack/programs/postgres.js';

async function program(name) {
  const server = await realpath(join(await findPostgres(process.env), 'postgres'));
  return join(dirname(server), name);
}

/** A dump of the ledger and the vault, as `pg_dump` makes it. */
export async function backUp({ environment, folder }) {
  const file = join(folder, 'backup.dump');
  await execa(await program('pg_dump'), [
    '--format=custom',
    `--file=${file}`,
    environment.DATABASE_URL,
  ]);
  return file;
}

/** Puts the dump back under the running services. */
export async function restore({ environment }, file) {
  const options = ['--clean', '--if-exists', '--single-transaction'];
  await execa(await program('pg_restore'), [
    ...options,
    `--dbname=${environment.DATABASE_URL}`,
    file,
  ]);
}
