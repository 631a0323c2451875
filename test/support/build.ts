import { join } from 'node:path';
import { inject } from 'vitest';

/** A path inside this run's own build, which is laid out like `dist`. */
export function buildPath(...parts: string[]): string {
  return join(inject('buildFolder'), ...parts);
}
