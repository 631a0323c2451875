import { existsSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, readdir, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { type Environment, readSettings } from '../../core/platform/settings.js';
import { tryLock } from '../lock.js';
import { poll } from '../poll.js';

const INSTALL_TIMEOUT_MS = 15 * 60_000;

function cacheFolder(environment: Environment): string {
  const { BILLONCE_CACHE } = readSettings(environment);
  if (BILLONCE_CACHE !== undefined) return resolve(BILLONCE_CACHE);
  // Root runs PostgreSQL as another user, who cannot reach programs in root's own home.
  if (process.getuid?.() === 0) return '/var/cache/billonce';
  return join(
    environment.XDG_CACHE_HOME ?? join(environment.HOME ?? homedir(), '.cache'),
    'billonce',
  );
}

/** Where `name` is, once it is installed. The path exists only when the install is whole. */
export function cachedPath(name: string, environment: Environment): string {
  return join(cacheFolder(environment), name);
}

/**
 * Has `install` fill a new folder, then publishes it with a link, since conda's programs cannot be
 * moved. A second installer waits for the first, and what an interrupted one left is removed.
 */
export async function installOnce(
  name: string,
  environment: Environment,
  install: (folder: string) => Promise<void>,
): Promise<string> {
  const path = cachedPath(name, environment);
  if (existsSync(path)) return path;
  const attempts = `${path}.installs`;
  await mkdir(attempts, { recursive: true });
  const release = await poll(() => tryLock(`${path}.lock`), INSTALL_TIMEOUT_MS);
  if (release === undefined) throw new Error(`Another process is still installing ${path}.`);
  try {
    if (existsSync(path)) return path;
    const leftovers = (await readdir(attempts)).map((entry) => join(attempts, entry));
    for (const leftover of [path, ...leftovers]) {
      await rm(leftover, { recursive: true, force: true, maxRetries: 3 });
    }
    const folder = await mkdtemp(join(attempts, 'install-'));
    await chmod(folder, 0o755);
    await install(folder);
    await symlink(join(basename(attempts), basename(folder)), path);
    return path;
  } finally {
    release();
  }
}
