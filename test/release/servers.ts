import { randomUUID } from 'node:crypto';
import { chmod, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { databaseUrl } from '../../embedded/addresses.js';
import { freePort } from '../../embedded/ports.js';
import { preparePostgres } from '../../embedded/postgres-server.js';
import { postgresProgram } from '../support/backup.js';
import { buildPath } from '../support/build.js';
import { root } from '../support/checkout.js';
import { inheritedEnvironment } from '../support/cli.js';
import { serve as serveWithLog } from '../support/serve.js';

/** Servers of one test's own, which end with it. */
export async function ownServers() {
  const folder = await mkdtemp(join(tmpdir(), 'billonce-release-'));
  // Under root, PostgreSQL and PgBouncer run as another user.
  await chmod(folder, 0o755);
  onTestFinished(() => rm(folder, { recursive: true }));

  const serve = (name, server) =>
    serveWithLog(name, server, join(folder, `${name}.log`), onTestFinished);

  return {
    folder,
    serve,

    serveBillonce: (name, args, env, isReady) =>
      serve(name, {
        command: process.execPath,
        args: [buildPath('scripts/billonce.js'), ...args],
        cwd: root,
        env: { ...inheritedEnvironment(), ...env },
        isReady,
      }),

    /** A PostgreSQL that deploy/databases.sql has set up. Gives the superuser's URL. */
    async servePostgres(passwords, { port, args = [] } = {}) {
      port ??= await freePort();
      const password = randomUUID();
      const server = await preparePostgres({
        folder: join(folder, 'postgres'),
        logFile: join(folder, 'postgres.log'),
        port,
        password,
        environment: process.env,
      });
      await serve('postgres', { ...server, args: [...server.args, ...args] });
      const psql = async (url, ...words) =>
        execa(await postgresProgram('psql'), ['--set=ON_ERROR_STOP=1', ...words, url], {
          env: passwords,
        });
      // The embedded superuser has the name that the script gives to the ledger's user.
      const embedded = databaseUrl(port, password);
      const superuser = embedded.replace('//billonce:', '//postgres:');
      await psql(embedded, `--command=CREATE USER postgres SUPERUSER PASSWORD '${password}'`);
      await psql(superuser, '--command=ALTER USER billonce RENAME TO bootstrap');
      await psql(superuser, `--file=${join(root, 'deploy/databases.sql')}`);
      return superuser;
    },
  };
}
