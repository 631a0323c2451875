import { randomUUID } from 'node:crypto';
import { open, realpath, rename, rm, stat } from 'node:fs/promises';
import { extname } from 'node:path';
import type { Writable } from 'node:stream';
import { Command, Option } from 'commander';
import { withConnections } from '../../core/connections.js';
import { DEFAULT_SERIES } from '../../core/domain/run.js';
import { STATUSES, type Status } from '../../core/domain/statuses.js';
import { Refusal } from '../../core/platform/errors.js';
import { REPORT_FORMATS, type ReportFormat, writeReport } from '../../core/reports/write-report.js';
import { runNameFrom } from '../../core/runs/run-name.js';
import { requireRun } from '../../core/runs/run-status.js';
import { say } from '../output/terminal.js';

interface Flags {
  series: string;
  format?: ReportFormat;
  json?: true;
  status?: Status[];
  out?: string;
}

export const command = new Command('report')
  .argument('<period>', 'the month, such as 2027-01')
  .option('--series <name>', 'the series', DEFAULT_SERIES)
  .addOption(
    new Option('--format <format>', "default: by the file's ending, or else csv").choices(
      REPORT_FORMATS,
    ),
  )
  .addOption(new Option('--json', 'the same as --format json').conflicts('format'))
  .option(
    '--status <list>',
    'only bills with these statuses, such as failed,cancelled',
    addStatuses,
  )
  .option('--out <file>', 'write to this file, and not to standard output')
  .action(async (period: string, flags: Flags) => {
    const name = runNameFrom(period, flags.series);
    const request = { format: formatFrom(flags), statuses: flags.status };
    if (request.format === 'html' && request.statuses) {
      throw new Refusal('The HTML page is always of the whole run. Use --status with csv or json.');
    }
    await withConnections(['database'], async ({ database }) => {
      const run = await requireRun(database, name);
      const write = (out: Writable): Promise<void> => writeReport(database, run, request, out);
      if (flags.out === undefined) return write(process.stdout);
      await writeWholeFile(flags.out, write);
      say(`Wrote ${flags.out}`);
    });
  });

function addStatuses(list: string, earlier: Status[] = []): Status[] {
  const given = list.split(',').map((text) => {
    const status = STATUSES.find((known) => known === text.trim().toLowerCase());
    if (status) return status;
    throw new Refusal(`"${text}" is not a status. Choose among ${STATUSES.join(', ')}.`);
  });
  return [...earlier, ...given];
}

function formatFrom({ format, json, out = '' }: Flags): ReportFormat {
  if (json) return 'json';
  if (format) return format;
  const ending = extname(out).slice(1).toLowerCase().replace(/^htm$/, 'html') || 'csv';
  const known = REPORT_FORMATS.find((name) => name === ending);
  if (known) return known;
  throw new Refusal(`There is no .${ending} report. Give --format csv, json or html.`);
}

/** A report that was cut short would pass for a whole one, so the file appears only when complete. */
async function writeWholeFile(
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
