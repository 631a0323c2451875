import { renameSync, writeFileSync } from 'node:fs';

/** Only its owner can read it, and it is written atomically. */
export function writePrivateFile(file: string, text: string): void {
  writeFileSync(`${file}.new`, text, { mode: 0o600, flush: true });
  renameSync(`${file}.new`, file);
}
