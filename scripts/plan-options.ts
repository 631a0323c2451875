import { statSync } from 'node:fs';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { DEFAULT_SERIES } from '../core/domain/run.js';
import {
  type GuardOptions,
  OVERRIDES,
  OVERRIDE_NAMES,
  type Plan,
  type PlanOptions,
  type Source,
  plan,
} from '../core/index.js';
import { Refusal, messageOf } from '../core/platform/errors.js';
import type { Settings } from '../core/platform/settings.js';
import { withProgress } from './output/progress.js';
import { say } from './output/terminal.js';
import { type SourceFlags, addSourceOptions, sourceFrom } from './source-options.js';

export interface PlanFlags extends SourceFlags, GuardOptions {
  period?: string;
  series?: string;
  adjust?: boolean;
  dueBy?: string;
  json?: boolean;
}

function parseCount(text: string): number {
  if (/^\d+$|^\d{1,3}(,\d{3})+$/.test(text)) return Number(text.replaceAll(',', ''));
  throw new InvalidArgumentError('Give a whole number.');
}

export function addPlanOptions(command: Command): Command {
  command
    .argument('[file]', 'CSV, TSV, XLSX, JSON or JSON Lines; - for standard input')
    .option('--period <period>', 'the month, week or day billed: 2027-01, 2027-W03, 2027-01-15')
    .option('--series <name>', `keeps a period's runs apart (default: ${DEFAULT_SERIES})`)
    .option(
      '--adjust',
      'the amounts are invoice totals: charge or refund the difference on paid ones',
    )
    .option('--due-by <date>', 'leave invoices that fall due after this day for a later plan')
    .option('--json', 'print one JSON document');
  addSourceOptions(command);
  const guards = [
    new Option(
      '--expect-total <amount>',
      'refuse any other total, such as "1250.00 USD"; once for each currency',
    ).argParser((text, earlier: string[] | undefined) => [...(earlier ?? []), text]),
    new Option('--expect-count <n>', 'refuse any other number of customers').argParser(parseCount),
    ...Object.values(OVERRIDES).map(({ flag, lets }) => new Option(flag, `accept ${lets}`)),
  ];
  for (const option of guards) command.addOption(option.helpGroup('Guards:'));
  return command;
}

/** Needs no service, so that a slip on the command line is refused before any is started. */
export function planArgumentsFrom(
  file: string | undefined,
  flags: PlanFlags,
  settings: Pick<Settings, 'BILLONCE_SOURCE_URL'>,
): [Source, PlanOptions] {
  const { source, options } = sourceFrom(file, flags, settings);
  if (flags.period === undefined) {
    throw new Refusal('Name the period that is billed, as in --period 2027-01.');
  }
  const { period, series, adjust, dueBy } = flags;
  const guards: GuardOptions = { expectTotal: flags.expectTotal, expectCount: flags.expectCount };
  for (const override of OVERRIDE_NAMES) guards[override] = flags[override];
  if (source.kind === 'file') requireFile(source.path);
  return [source, { period, series, reading: options, guards, adjust, dueBy }];
}

export function planWithProgress(source: Source, options: PlanOptions): Promise<Plan> {
  return withProgress(
    (onProgress) => plan(source, { ...options, onProgress }),
    (step) => say(`${step}...`, 'dim'),
  );
}

function requireFile(path: string): void {
  let isFolder;
  try {
    isFolder = statSync(path).isDirectory();
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new Refusal(
      `Cannot read ${path}: ${isMissing ? 'there is no such file.' : messageOf(error)}`,
    );
  }
  if (isFolder) throw new Refusal(`${path} is a folder. Name a file.`);
}
