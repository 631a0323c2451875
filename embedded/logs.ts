import { copyFileSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { redactSecrets } from '../core/platform/secrets.js';

const MAX_LOG_BYTES = 10 * 1024 * 1024;
const TAIL_LINES = 12;

export function logSize(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

/** Copies and truncates, since the writer keeps the file open, even when its supervisor is gone. */
export function rotateIfLarge(file: string): void {
  if (logSize(file) < MAX_LOG_BYTES) return;
  copyFileSync(file, `${file}.1`);
  truncateSync(file);
}

export function logSince(file: string, offset: number): string {
  return readFileSync(file).subarray(offset).toString();
}

/** The last lines written after `offset`, fit to show. */
export function logTail(file: string, offset: number): string[] {
  const text = redactSecrets(logSince(file, offset));
  return text.split('\n').filter(Boolean).slice(-TAIL_LINES);
}
