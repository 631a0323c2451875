import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import {
  type ReadOptions,
  type Source,
  type SourceRow,
  readRows,
} from '../../../core/sources/read-rows.js';
import { afterFile } from '../../support/after-file.js';

export function fileOf(content: string | Uint8Array, extension = 'csv') {
  const path = join(tmpdir(), `${randomUUID()}.${extension}`);
  writeFileSync(path, content);
  afterFile(() => rmSync(path, { force: true }));
  return { kind: 'file', path } as const;
}

/** `bills` and `causes` are the open rows and the problems in short, for comparing at a glance. */
export async function read(source: Source, options: ReadOptions = {}) {
  const reading = readRows(source, options);
  const rows: SourceRow[] = [];
  for await (const batch of reading.batches) rows.push(...batch);
  const summary = reading.summary();
  return {
    ...summary,
    rows,
    bills: rows
      .filter((row) => !row.settled)
      .map((row) => `${row.customer} ${row.amountMinor} ${row.currency}`),
    causes: summary.problems.map(({ line, cause }) => `${line}: ${cause}`),
  };
}

export function readCsv(lines: string[], options?: ReadOptions) {
  return read(fileOf(lines.join('\n')), options);
}

export function refusal(text: string) {
  return { name: 'Refusal', message: expect.stringContaining(text) };
}

/** A problem on this line whose cause holds this text. */
export function problemAt(line: number, text: string) {
  return { line, cause: expect.stringContaining(text) };
}
