import { Command } from 'commander';
import type { RunName } from '../../billing/run.js';
import { sumOf } from '../../billing/totals.js';
import { listRuns } from '../../ledger/runs.js';
import { Refusal } from '../../platform/errors.js';
import { type Connections, withConnections } from '../../runs/connections.js';
import { runNameFrom, seriesFrom } from '../../runs/run-name.js';
import { statusOf } from '../../runs/status.js';
import { followRun } from '../follow-run.js';
import { formatCount } from '../output/format.js';
import { printTable } from '../output/table.js';
import { print, printJson } from '../output/terminal.js';
import { reportStatus } from '../run-options.js';

interface Flags {
  series?: string;
  watch?: true;
  json?: true;
}

export const command = new Command('status')
  .argument('[period]', 'the month, such as 2027-01; without it, every run is listed')
  .option('--series <name>', 'the series (default for a period: monthly)')
  .option('--watch', 'show progress until the run has nothing left to try')
  .option('--json', 'print one JSON document')
  .action((period: string | undefined, flags: Flags) => {
    if (period === undefined && flags.watch) throw new Refusal('--watch needs a period.');
    const name = period === undefined ? undefined : runNameFrom(period, flags.series);
    return withConnections(['database'], (connections) =>
      name ? showRun(connections, name, flags) : showAll(connections, flags),
    );
  });

async function showRun(connections: Connections, name: RunName, flags: Flags): Promise<void> {
  const status = flags.watch ? followRun(connections, name) : statusOf(connections, name);
  reportStatus(await status, flags.json);
}

async function showAll(connections: Connections, flags: Flags): Promise<void> {
  const names = await listRuns(connections.database, flags.series && seriesFrom(flags.series));
  const runs = await Promise.all(names.map((name) => statusOf(connections, name)));
  if (flags.json) return printJson({ runs });
  if (runs.length === 0) return print('No runs yet. Start one: billonce run FILE --period 2027-01');
  printTable(
    ['Period', 'Series', 'State', 'Bills', 'Paid', ''],
    runs.map(({ period, series, state, counts, personNeeded }) => [
      period,
      series,
      state,
      formatCount(sumOf(counts)),
      formatCount(counts.paid ?? 0),
      personNeeded ? 'needs a person' : '',
    ]),
    ['Bills', 'Paid'],
  );
}
