import { randomUUID } from 'node:crypto';
import { open, realpath, rename, rm, stat } from 'node:fs/promises';
import { extname } from 'node:path';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { type CallOptions, type Run, checkOptions, checkRequired } from '../call.js';
import { withConnections } from '../connections.js';
import { REPORT_FORMATS, type ReportFormat } from '../domain/option-values.js';
import { STATUSES, type Status } from '../domain/statuses.js';
import type { Run as StoredRun } from '../ledger/runs.js';
import type { Database, Transaction } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { runNameFrom } from '../runs/run-name.js';
import { requireRun } from '../runs/run-status.js';
import { csvReport, jsonReport } from './exports.js';
import { inSnapshot, planForWholeRuns } from './snapshot.js';

export interface ReportOptions extends CallOptions {
  /** By default, that of the file's extension, or else CSV. */
  format?: ReportFormat;
  /** Which bills a CSV or JSON report lists. The page is always of the whole run. */
  statuses?: readonly Status[];
}

/** Takes the report piece by piece. The ledger is read no faster than it asks. */
export type ReportReader = (text: AsyncIterable<string>) => Promise<void>;

export function report(
  { period, series }: Run,
  to: string | ReportReader,
  options: ReportOptions = {},
): Promise<void> {
  checkRequired({ to }, { to: z.union([z.string(), z.function()]) });
  checkOptions(options, { format: z.enum(REPORT_FORMATS), statuses: z.array(z.enum(STATUSES)) });
  const name = runNameFrom(period, series);
  const { format = formatOf(typeof to === 'string' ? to : ''), statuses } = options;
  if (format === 'html' && statuses) {
    throw new Refusal(
      'The HTML page is always of the whole run. Use --status with csv or json.',
      [],
      'invalid_options',
    );
  }
  return withConnections(['database'], options, async ({ database }) => {
    const run = await requireRun(database, name);
    const write = (out: Writable | ReportReader): Promise<void> =>
      writeReport(database, run, { format, statuses }, out);
    await (typeof to === 'string' ? writeWholeFile(to, write) : write(to));
  });
}

export function formatOf(path: string): ReportFormat {
  const ending = extname(path).slice(1).toLowerCase().replace(/^htm$/, 'html') || 'csv';
  const known = REPORT_FORMATS.find((name) => name === ending);
  if (known) return known;
  throw new Refusal(
    `There is no .${ending} report. Give --format csv, json or html.`,
    [],
    'invalid_options',
  );
}

async function* htmlReport(snapshot: Transaction, run: StoredRun): AsyncGenerator<string> {
  const [{ readOverview }, { renderPage }] = await Promise.all([
    import('./overview.js'),
    import('./page/page.js'),
  ]);
  yield renderPage(await readOverview(snapshot, run));
}

const WRITERS = { csv: csvReport, json: jsonReport, html: htmlReport };

/** Writes the run as it stood at one instant, no faster than `out` takes it. */
export function writeReport(
  database: Database,
  run: StoredRun,
  { format, statuses = STATUSES }: ReportOptions & { format: ReportFormat },
  out: Writable | ReportReader,
): Promise<void> {
  return inSnapshot(database, async (snapshot) => {
    await planForWholeRuns(snapshot);
    const text = WRITERS[format](snapshot, run, statuses);
    await (typeof out === 'function' ? out(text) : pipeline(text, out));
  });
}

/** A report that was cut short would pass for a whole one, so the file appears only when complete. */
export async function writeWholeFile(
  path: string,
  write: (out: Writable) => Promise<void>,
): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const existing = await stat(target).catch(() => undefined);
  // A device or a pipe is written to, never replaced.
  const draft = existing?.isFile() === false ? target : `${target}.${randomUUID()}.partial`;
  const file = await open(draft, 'w', existing?.mode).catch((error: unknown) => {
    const { code = 'failed' } = error as NodeJS.ErrnoException;
    throw new Refusal(`${path} cannot be written (${code}). Name a file in a folder that exists.`);
  });
  if (draft === target) return write(file.createWriteStream());
  try {
    await write(file.createWriteStream());
    await rename(draft, target);
  } finally {
    await rm(draft, { force: true });
  }
}
