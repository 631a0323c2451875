import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { Refusal } from '../../core/platform/errors.js';
import type { Environment } from '../../core/platform/settings.js';
import { cachedPath } from './cache.js';
import { installPostgres } from './postgres-install.js';
import { isProgram, pathFolders } from './search.js';

const CACHE_NAME = 'postgresql';

/** Debian, Red Hat, SUSE and Homebrew keep each major version in a folder of its own, off PATH. */
const VERSIONED_FOLDERS = [
  ['/usr/lib/postgresql', /^\d+$/],
  ['/usr', /^pgsql-\d+$/],
  ['/usr/lib', /^postgresql\d+$/],
  ['/opt/homebrew/opt', /^postgresql/],
  ['/usr/local/opt', /^postgresql/],
  ['/home/linuxbrew/.linuxbrew/opt', /^postgresql/],
] as const;

/**
 * The folder that holds `postgres` and `initdb`, installed if need be. Data can be opened only by
 * the major version that wrote it, so `majorVersion` asks for that one.
 */
export async function findPostgres(
  environment: Environment,
  majorVersion?: string,
): Promise<string> {
  const candidates = [
    ...pathFolders(environment).map((folder) => resolve(folder)),
    ...VERSIONED_FOLDERS.flatMap(([parent, names]) => newestFirst(parent, names)),
    // The second is where 0.1.0 put conda's.
    ...['bin', 'conda/bin'].map((programs) => join(cachedPath(CACHE_NAME, environment), programs)),
  ].filter((folder) => isProgram(join(folder, 'postgres')) && isProgram(join(folder, 'initdb')));
  for (const folder of candidates) {
    if (majorVersion === undefined || (await majorVersionIn(folder)) === majorVersion)
      return folder;
  }

  const cacheName = majorVersion === undefined ? CACHE_NAME : `${CACHE_NAME}-${majorVersion}`;
  const installed = await installPostgres(cacheName, environment, majorVersion);
  if ((await majorVersionIn(installed)) !== undefined) return installed;
  throw new Refusal(
    `The PostgreSQL that billonce installed no longer runs. Remove ${cachedPath(cacheName, environment)}, ` +
      'which holds no data, and it is installed again.',
  );
}

function newestFirst(parent: string, names: RegExp): string[] {
  return (existsSync(parent) ? readdirSync(parent) : [])
    .filter((name) => names.test(name))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((name) => join(parent, name, 'bin'));
}

/** Undefined if it does not run, as when an upgrade of the system has removed a library. */
async function majorVersionIn(folder: string): Promise<string | undefined> {
  const { failed, stdout } = await execa(join(folder, 'postgres'), ['--version'], {
    extendEnv: false,
    env: {},
    reject: false,
  });
  return failed ? undefined : /\d+/.exec(stdout)?.[0];
}
