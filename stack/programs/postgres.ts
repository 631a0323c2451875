import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { Refusal } from '../../platform/errors.js';
import type { Environment } from '../../platform/settings.js';
import { announce } from '../announce.js';
import { cachedPath, installOnce } from './cache.js';
import { condaCreate, findConda } from './installer.js';
import { isProgram, pathFolders } from './search.js';

const CACHE_NAME = 'postgresql';
const PROGRAMS = join('conda', 'bin');

/** Debian and Homebrew keep each major version in a folder of its own, off PATH. */
const VERSIONED_FOLDERS = [
  ['/usr/lib/postgresql', /^\d+$/],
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
    join(cachedPath(CACHE_NAME, environment), PROGRAMS),
  ].filter((folder) => isProgram(join(folder, 'postgres')) && isProgram(join(folder, 'initdb')));
  for (const folder of candidates) {
    if (majorVersion === undefined || (await majorVersionIn(folder)) === majorVersion)
      return folder;
  }
  if (majorVersion === undefined) return install(environment);
  throw new Refusal(
    `The embedded database was made by PostgreSQL ${majorVersion}, which is no longer here. ` +
      `Install it with: ${installCommand(majorVersion)}`,
  );
}

function newestFirst(parent: string, names: RegExp): string[] {
  return (existsSync(parent) ? readdirSync(parent) : [])
    .filter((name) => names.test(name))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((name) => join(parent, name, 'bin'));
}

async function majorVersionIn(folder: string): Promise<string | undefined> {
  const { stdout } = await execa(join(folder, 'postgres'), ['--version'], {
    extendEnv: false,
    env: {},
  });
  return /\d+/.exec(stdout)?.[0];
}

async function install(environment: Environment): Promise<string> {
  const missing = new Refusal(
    `PostgreSQL is not installed. Set DATABASE_URL, or install it with: ${installCommand()}`,
  );
  const conda = findConda(environment);
  if (conda === undefined) throw missing;
  const installed = await installOnce(CACHE_NAME, environment, async (folder) => {
    announce(`Installing PostgreSQL from conda-forge into ${folder}`);
    if (!(await condaCreate(conda, join(folder, 'conda'), ['postgresql'], environment)))
      throw missing;
  });
  return join(installed, PROGRAMS);
}

function installCommand(majorVersion?: string): string {
  if (process.platform === 'darwin') return `brew install postgresql@${majorVersion ?? '17'}`;
  return `sudo apt-get install postgresql${majorVersion === undefined ? '' : `-${majorVersion}`}`;
}
