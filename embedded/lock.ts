import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ProcessIdentity, isRunning, thisProcess } from './process-identity.js';

/**
 * A lock between processes. It is released if its holder dies, but not if its holder is frozen.
 * Returns the function that releases it, or undefined when it is held.
 *
 * The lock is a folder with one file, named for the holder. Renaming a folder onto it succeeds only
 * while it is empty, and clearing a dead holder by name can never remove a live one.
 */
export function tryLock(path: string): (() => void) | undefined {
  mkdirSync(path, { recursive: true });
  for (const name of readdirSync(path)) {
    if (isRunning(holderNamed(name))) return undefined;
    rmSync(join(path, name), { force: true });
  }
  const { pid, started } = thisProcess();
  const name = `${pid}@${started}`;
  const claim = mkdtempSync(`${path}-`);
  writeFileSync(join(claim, name), '');
  try {
    renameSync(claim, path);
  } catch (error) {
    rmSync(claim, { recursive: true });
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOTEMPTY' || code === 'EEXIST') return undefined;
    throw error;
  }
  return () => rmSync(join(path, name), { force: true });
}

function holderNamed(name: string): ProcessIdentity {
  const [pid, started = ''] = name.split('@');
  return { pid: Number(pid), started };
}
