import { Command, Option } from 'commander';
import { REPORT_FORMATS, type ReportFormat } from '../../core/domain/option-values.js';
import { DEFAULT_SERIES } from '../../core/domain/run.js';
import { STATUSES, type Status } from '../../core/domain/statuses.js';
import { Refusal, report } from '../../core/index.js';
import { printAll, say } from '../output/terminal.js';

interface Flags {
  series: string;
  format?: ReportFormat;
  json?: true;
  status?: Status[];
  out?: string;
}

export const command = new Command('report')
  .argument('<period>', 'such as 2027-01, 2027-W03 or 2027-01-15')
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
  .action(async (period: string, { series, format, json, status, out }: Flags) => {
    const options = { format: json ? 'json' : format, statuses: status } as const;
    await report({ period, series }, out ?? printAll, options);
    if (out !== undefined) say(`Wrote ${out}`);
  });

function addStatuses(list: string, earlier: Status[] = []): Status[] {
  const given = list.split(',').map((text) => {
    const status = STATUSES.find((known) => known === text.trim().toLowerCase());
    if (status) return status;
    throw new Refusal(`"${text}" is not a status. Choose among ${STATUSES.join(', ')}.`);
  });
  return [...earlier, ...given];
}
