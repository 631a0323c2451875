import { existsSync, statfsSync } from 'node:fs';
import type { Environment } from '../core/platform/settings.js';
import { Home } from './home.js';

/** PostgreSQL stops when it cannot add a 16 MB log segment, and may need several at once. */
const MIN_FREE_BYTES = 64 * 1024 * 1024;

export function describeFullDisk(path: string): { cause: string; remedy: string } {
  return { cause: `the disk that holds ${path} is full`, remedy: 'Free some space on it.' };
}

/** An embedded server could not start because the disk is full, so no run is making progress. */
export class DiskFull extends Error {
  override readonly name = 'DiskFull';
  readonly code = 'disk_full';

  constructor(path: string, options?: ErrorOptions) {
    const { cause, remedy } = describeFullDisk(path);
    super(`Work has stopped: ${cause}. ${remedy}`, options);
  }
}

/** The home, if it holds an embedded server's data and its disk has too little room for them. */
export function homeOnFullDisk(environment: Environment): string | undefined {
  const home = Home.of(environment);
  const inUse = [
    !environment.DATABASE_URL?.trim() && home.dataFolder('database'),
    !environment.TEMPORAL_ADDRESS?.trim() && home.dataFolder('temporal'),
  ];
  const isFull = (folder: string | false): boolean => {
    if (!folder || !existsSync(folder)) return false;
    const { bavail, bsize } = statfsSync(folder);
    return bavail * bsize < MIN_FREE_BYTES;
  };
  return inUse.some(isFull) ? home.path : undefined;
}
