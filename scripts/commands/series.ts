import { Command } from 'commander';
import { Refusal, type Series, listSeries, setSeries, showSeries } from '../../core/index.js';
import { parseDurationMs } from '../../core/platform/duration.js';
import { seriesLines } from '../output/series.js';
import { print, printJson } from '../output/terminal.js';
import { allOf } from '../pages.js';
import { type RunFlags, subcommandOnSeries } from '../run-options.js';

interface SetFlags extends RunFlags {
  retrySchedule?: string;
  collectionWindow?: string;
  largeTotalFactor?: string;
  largeAmountFactor?: string;
}

export const command = new Command('series');

command
  .command('list', { isDefault: true })
  .description('Show each series and its settings')
  .option('--json', 'print one JSON document')
  .action(async ({ json }: Pick<RunFlags, 'json'>) => {
    const series = await allOf(listSeries);
    if (json) printJson({ series });
    else for (const line of seriesLines(series)) print(line);
  });

subcommandOnSeries(command, 'show', "Show one series' settings").action(
  async ({ series, json }: RunFlags) => printSeries(await showSeries({ series }), json),
);

subcommandOnSeries(
  command,
  'set',
  'Change settings for later plans and approvals; the value default clears one',
)
  .option(
    '--retry-schedule <gaps>',
    'the gap before each retry of a decline, such as 1d,3d, or none',
  )
  .option('--collection-window <time>', 'how long a run collects, such as 14d')
  .option('--large-total-factor <times>', "refuse a total this many times the last period's")
  .option('--large-amount-factor <times>', "hold an amount this many times the customer's last")
  .action(async (flags: SetFlags) => {
    const changes = {
      retryGapsMs: change(flags.retrySchedule, gapsFrom),
      collectionWindowMs: change(flags.collectionWindow, durationFrom),
      largeTotalFactor: change(flags.largeTotalFactor, factorFrom),
      largeAmountFactor: change(flags.largeAmountFactor, factorFrom),
    };
    if (Object.values(changes).every((value) => value === undefined)) {
      throw new Refusal('Name a setting to change. See `billonce series set --help`.');
    }
    printSeries(await setSeries({ series: flags.series, ...changes }), flags.json);
  });

function printSeries(series: Series, json?: true): void {
  if (json) printJson(series);
  else for (const line of seriesLines([series])) print(line);
}

function change<Value>(
  text: string | undefined,
  read: (text: string) => Value,
): Value | null | undefined {
  if (text === undefined) return undefined;
  return text === 'default' ? null : read(text);
}

function gapsFrom(text: string): number[] {
  return text === 'none' ? [] : text.split(',').map(durationFrom);
}

/** A bare 14 is more likely meant as days than as seconds, so the unit is required. */
function durationFrom(text: string): number {
  const ms = /\d\s*$/.test(text) ? undefined : parseDurationMs(text);
  if (ms) return ms;
  throw new Refusal(`"${text}" is not a time. Give one such as 12h or 3d.`);
}

function factorFrom(text: string): number {
  if (Number(text) > 1) return Number(text);
  throw new Refusal(`"${text}" is not a factor. Give a number above 1, such as 2.5.`);
}
