import { Command } from 'commander';
import { sumOf } from '../../core/domain/statuses.js';
import {
  Refusal,
  type Run,
  type RunStatus,
  listRuns,
  pendingWork,
  status,
} from '../../core/index.js';
import { DiskFull } from '../../embedded/disk.js';
import { ExitCode } from '../exit-code.js';
import { formatCount } from '../output/format.js';
import { stallLine, waitingPlanLine } from '../output/next-steps.js';
import type { RunView } from '../output/progress.js';
import { reportStatus, stateOf } from '../output/status.js';
import { printTable } from '../output/table.js';
import { print, printJson, say } from '../output/terminal.js';
import { allOf } from '../pages.js';

interface Flags {
  series?: string;
  watch?: true;
  json?: true;
}

export const command = new Command('status')
  .argument('[period]', 'such as 2027-01, 2027-W03 or 2027-01-15; without it, every run is listed')
  .option('--series <name>', 'the series (default for a period: monthly)')
  .option('--watch', 'keep it live until the run has nothing left to try for now')
  .option('--json', 'print one JSON document')
  .action(async (period: string | undefined, flags: Flags) => {
    if (period === undefined && flags.watch) throw new Refusal('--watch needs a period.');
    try {
      if (period === undefined) await showAll(flags);
      else await showRun({ period, series: flags.series }, flags);
    } catch (error) {
      if (!(error instanceof DiskFull)) throw error;
      say(error.message, 'red');
      process.exitCode = ExitCode.personNeeded;
    }
  });

async function showRun(run: Run, { watch, json }: Flags): Promise<void> {
  let current = await status(run);
  // There is nothing to watch while nothing works on the run.
  if (watch && !current.stall) {
    const { followRun } = await import('../follow-run.js');
    await followRun(current, await liveView());
    current = await status(run);
  }
  reportStatus(current, json);
}

async function liveView(): Promise<RunView | undefined> {
  if (!process.stderr.isTTY) return undefined;
  const { LiveStatus } = await import('../output/live-status.js');
  return new LiveStatus();
}

async function showAll({ series, json }: Flags): Promise<void> {
  const runs = await allOf((page) => listRuns({ series, ...page }));
  const { awaitingApproval, unbilledPeriods, ...pending } = await pendingWork({ series });
  const stall = runs.find((run) => run.stall)?.stall ?? pending.stall;
  const isAnyWaiting = runs.some(({ state }) => state === 'paused' || state === 'halted');
  if (stall || isAnyWaiting || unbilledPeriods.length > 0) process.exitCode = ExitCode.personNeeded;
  if (json) {
    printJson({ runs, awaitingApproval, unbilledPeriods, stall });
    return;
  }

  if (runs.length === 0) print('No runs yet. Start one: billonce run FILE --period 2027-01');
  else printRuns(runs);
  const notes = [
    ...(stall ? [stallLine(stall)] : []),
    ...unbilledPeriods.map(
      ({ series, period, outcome, nextCommand }) =>
        `${series} ${period} is not billed (${outcome}): ${nextCommand ?? ''}`,
    ),
    ...awaitingApproval.map(waitingPlanLine),
  ];
  for (const line of notes.length > 0 ? ['', ...notes] : []) print(line);
}

function printRuns(runs: RunStatus[]): void {
  printTable(
    ['Period', 'Series', 'State', 'Bills', 'Paid', ''],
    runs.map((run) => [
      run.period,
      run.series,
      stateOf(run),
      formatCount(sumOf(run.counts)),
      formatCount(run.counts.paid ?? 0),
      run.personNeeded ? 'needs an operator' : '',
    ]),
    ['Bills', 'Paid'],
  );
}
