import { Command } from 'commander';
import { type Connections, withConnections } from '../../core/connections.js';
import type { RunName } from '../../core/domain/run.js';
import { sumOf } from '../../core/domain/statuses.js';
import { listRuns } from '../../core/ledger/runs.js';
import { plansAwaitingApproval } from '../../core/plans/waiting-plans.js';
import { Refusal } from '../../core/platform/errors.js';
import { runNameFrom, seriesFrom } from '../../core/runs/run-name.js';
import { type RunStatus, statusOf } from '../../core/runs/run-status.js';
import { findStall } from '../../core/runs/stall.js';
import { status } from '../../core/runs/status.js';
import { listSchedules } from '../../core/schedules/queries.js';
import { monthsNeedingOperator } from '../../core/schedules/status.js';
import { DiskFull } from '../../embedded/disk.js';
import { ExitCode } from '../exit-code.js';
import { formatCount } from '../output/format.js';
import { stallLine, waitingPlanLine } from '../output/next-steps.js';
import type { RunView } from '../output/progress.js';
import { stateOf } from '../output/status.js';
import { printTable } from '../output/table.js';
import { print, printJson, say } from '../output/terminal.js';
import { reportStatus } from '../run-options.js';

interface Flags {
  series?: string;
  watch?: true;
  json?: true;
}

export const command = new Command('status')
  .argument('[period]', 'the month, such as 2027-01; without it, every run is listed')
  .option('--series <name>', 'the series (default for a period: monthly)')
  .option('--watch', 'keep it live until the run has nothing left to try for now')
  .option('--json', 'print one JSON document')
  .action(async (period: string | undefined, flags: Flags) => {
    if (period === undefined && flags.watch) throw new Refusal('--watch needs a period.');
    try {
      if (period !== undefined) await showRun(runNameFrom(period, flags.series), flags);
      else await withConnections(['database'], (connections) => showAll(connections, flags));
    } catch (error) {
      if (!(error instanceof DiskFull)) throw error;
      say(error.message, 'red');
      process.exitCode = ExitCode.personNeeded;
    }
  });

async function showRun(name: RunName, { watch, json }: Flags): Promise<void> {
  // There is nothing to watch while nothing works on the run.
  if (watch && !(await status(name)).stall) {
    const { followRun } = await import('../follow-run.js');
    await followRun(name, await liveView(name));
  }
  reportStatus(await status(name), json);
}

async function liveView(name: RunName): Promise<RunView | undefined> {
  if (!process.stderr.isTTY) return undefined;
  const { LiveStatus } = await import('../output/live-status.js');
  return new LiveStatus(() => status(name));
}

async function showAll(connections: Connections, flags: Flags): Promise<void> {
  const { database } = connections;
  const series = flags.series === undefined ? undefined : seriesFrom(flags.series);
  const names = await listRuns(database, series);
  const runs = await Promise.all(names.map((name) => statusOf(connections, name)));
  const awaitingApproval = await plansAwaitingApproval(database, { series });
  const inSeries = (item: { series: string }): boolean => (series ?? item.series) === item.series;
  const unbilledMonths = (await monthsNeedingOperator(database))
    .filter(inSeries)
    .filter(({ outcome }) => outcome !== 'waiting');
  const isScheduled = (await listSchedules(database)).some((one) => inSeries(one) && !one.paused);
  const stall =
    runs.find((run) => run.stall)?.stall ??
    (isScheduled ? await findStall(connections) : undefined) ??
    null;
  const isAnyWaiting = runs.some(({ state }) => state === 'paused' || state === 'halted');
  if (stall || isAnyWaiting || unbilledMonths.length > 0) process.exitCode = ExitCode.personNeeded;
  if (flags.json) {
    printJson({ runs, awaitingApproval, unbilledMonths, stall });
    return;
  }

  if (runs.length === 0) print('No runs yet. Start one: billonce run FILE --period 2027-01');
  else printRuns(runs);
  const notes = [
    ...(stall ? [stallLine(stall)] : []),
    ...unbilledMonths.map(
      (month) =>
        `${month.series} ${month.period} is not billed (${month.outcome}): ${month.nextCommand ?? ''}`,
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
      run.personNeeded ? 'needs a person' : '',
    ]),
    ['Bills', 'Paid'],
  );
}
