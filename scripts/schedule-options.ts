import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseMoney } from '../core/domain/money.js';
import { LAST_DAY } from '../core/domain/option-values.js';
import { Refusal, type ScheduleOptions, type createSchedule } from '../core/index.js';
import type { Settings } from '../core/platform/settings.js';
import { type SourceFlags, addSourceOptions, sourceFrom } from './source-options.js';

type TimeOfDay = Pick<ScheduleOptions['timing'], 'hour' | 'minute'>;
type ScheduleCeiling = NonNullable<ScheduleOptions['ceiling']>;

export interface ScheduleFlags extends SourceFlags {
  series: string;
  day: number;
  time: TimeOfDay;
  timeZone: string;
  arrears?: true;
  advance?: true;
  batched?: true;
  ceiling?: ScheduleCeiling;
}

export function addScheduleOptions(command: Command): Command {
  command
    .argument('[file]', 'a path with {period} in it, such as /data/bills-{period}.csv')
    .requiredOption(
      '--day <day>',
      '1 to 31, or last; a day that a month lacks is its last',
      parseDay,
    )
    .requiredOption('--time <hh:mm>', 'on a 24-hour clock', parseTime)
    .requiredOption('--time-zone <name>', 'such as Europe/Berlin or UTC')
    .option('--arrears', 'bill the month before; on the last day, the month that is ending')
    .addOption(
      new Option('--advance', 'bill the current month; on the last day, the next').conflicts(
        'arrears',
      ),
    )
    .option(
      '--ceiling <currency=amount>',
      'approve up to this much a month unasked, such as usd=50000; once for each currency',
      addCeiling,
    )
    .option('--batched', 'give a child workflow only to bills that meet a fault; for large runs');
  return addSourceOptions(command);
}

/** Needs no service, so that a slip on the command line is refused before any is started. */
export function scheduleFrom(
  file: string | undefined,
  flags: ScheduleFlags,
  settings: Settings,
): Parameters<typeof createSchedule> {
  if (!flags.arrears && !flags.advance) {
    throw new Refusal('Say which month is billed: give --arrears or --advance.');
  }
  if (file === '-' || (file ?? flags.sql) === undefined) {
    throw new Refusal('Name a file with {period} in its path, or give --sql.');
  }
  const { source, options } = sourceFrom(file, flags, settings);
  const { series, day, time, timeZone, batched, ceiling, sql: query = '' } = flags;
  const timing = { day, ...time, timeZone, bills: flags.arrears ? 'arrears' : 'advance' } as const;
  return [
    source.kind === 'file' ? source : { kind: 'sql', query },
    { series, timing, reading: options, batched, ceiling },
  ];
}

function parseDay(text: string): number {
  if (text.toLowerCase() === 'last') return LAST_DAY;
  if (/^(0?[1-9]|[12]\d|3[01])$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give 1 to 31, or last.');
}

function parseTime(text: string): TimeOfDay {
  const [, hour, minute] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(text) ?? [];
  if (hour && minute) return { hour: Number(hour), minute: Number(minute) };
  throw new InvalidArgumentError('Give a time from 00:00 to 23:59.');
}

function addCeiling(text: string, earlier: ScheduleCeiling | undefined): ScheduleCeiling {
  const [, currency, amount] = /^([a-z]{3})=(.+)$/i.exec(text) ?? [];
  if (!currency || !amount) throw new InvalidArgumentError('Write a ceiling like usd=50000.00.');
  const money = parseMoney(amount, currency);
  if ('problem' in money) throw new InvalidArgumentError(`${money.problem}.`);
  if (money.amountMinor <= 0) throw new InvalidArgumentError('A ceiling must be above zero.');
  if (earlier?.[money.currency]) throw new InvalidArgumentError('Give each currency once.');
  return { ...earlier, [money.currency]: money.amountMinor };
}
