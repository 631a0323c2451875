import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openDatabase } from '../../core/platform/database.js';
import { databaseUrl } from '../../embedded/addresses.js';
import { freePort } from '../../embedded/ports.js';
import { preparePostgres } from '../../embedded/postgres-server.js';
import { installPostgres } from '../../embedded/programs/postgres-install.js';
import { ownServers } from './servers.js';

test.runIf(existsSync('/usr/bin/apt-get'))(
  "the distribution's PostgreSQL is unpacked into the cache, and runs from there",
  async () => {
    const { folder, serve } = await ownServers();
    const cache = join(folder, "Zoë's cache");
    const programs = await installPostgres('postgresql', {
      ...process.env,
      // Without the folders that a conda client would be in.
      PATH: '/usr/bin:/bin',
      BILLONCE_CACHE: cache,
    });

    const [port, password] = [await freePort(), 'unpacked'];
    const where = { folder: join(folder, 'postgres'), logFile: join(folder, 'postgres.log') };
    await serve(
      'postgres',
      await preparePostgres({ ...where, port, password, environment: { PATH: programs } }),
    );
    const database = openDatabase(databaseUrl(port, password));
    const shared = database.query("SELECT setting FROM pg_config WHERE name = 'SHAREDIR'");
    expect((await shared.finally(() => database.end())).rows[0].setting).toContain(cache);
  },
);
