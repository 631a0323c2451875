import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseMoney } from '../core/domain/money.js';
import { LAST_DAY, WEEKDAYS } from '../core/domain/option-values.js';
import { PERIOD_LENGTHS, type PeriodLength } from '../core/domain/period.js';
import { Refusal, type ScheduleOptions, type createSchedule } from '../core/index.js';
import type { Settings } from '../core/platform/settings.js';
import { type SourceFlags, addSourceOptions, sourceFrom } from './source-options.js';

type TimeOfDay = Pick<ScheduleOptions['timing'], 'hour' | 'minute'>;
type ScheduleCeiling = NonNullable<ScheduleOptions['ceiling']>;

export interface ScheduleFlags extends SourceFlags {
  series: string;
  every: PeriodLength;
  day?: string;
  time: TimeOfDay;
  timeZone: string;
  arrears?: true;
  advance?: true;
  batched?: true;
  allowEmpty?: true;
  ceiling?: ScheduleCeiling;
}

export function addScheduleOptions(command: Command): Command {
  command
    .argument('[file]', 'a path with {period} in it, such as /data/bills-{period}.csv')
    .addOption(
      new Option('--every <period>', 'the length of a period')
        .choices(PERIOD_LENGTHS)
        .default('month'),
    )
    .option(
      '--day <day>',
      'of a month: 1 to 31 (a day that it lacks is its last), or last; of a week: monday to sunday',
    )
    .requiredOption('--time <hh:mm>', 'on a 24-hour clock', parseTime)
    .requiredOption('--time-zone <name>', 'such as Europe/Berlin or UTC')
    .option('--arrears', "bill the period before; on a month's last day, the month that is ending")
    .addOption(
      new Option('--advance', "bill the current period; on a month's last day, the next").conflicts(
        'arrears',
      ),
    )
    .option(
      '--ceiling <currency=amount>',
      'approve up to this much a period unasked, such as usd=50000; once for each currency',
      addCeiling,
    )
    .option('--allow-empty', 'skip a period whose source has no rows, in place of waiting for them')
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
    throw new Refusal(`Say which ${flags.every} is billed: give --arrears or --advance.`);
  }
  if (file === '-' || (file ?? flags.sql) === undefined) {
    throw new Refusal('Name a file with {period} in its path, or give --sql.');
  }
  const { source, options } = sourceFrom(file, flags, settings);
  const { series, every, time, timeZone, batched, allowEmpty, ceiling, sql: query = '' } = flags;
  const bills = flags.arrears ? 'arrears' : 'advance';
  const timing = { every, day: dayFrom(flags), ...time, timeZone, bills } as const;
  return [
    source.kind === 'file' ? source : { kind: 'sql', query },
    { series, timing, reading: options, batched, allowEmpty, ceiling },
  ];
}

function dayFrom({ every, day }: ScheduleFlags): number | undefined {
  const text = day?.toLowerCase() ?? '';
  if (every === 'day') {
    if (day === undefined) return undefined;
    throw new Refusal('A daily schedule takes no --day.');
  }
  if (every === 'week') {
    const index = WEEKDAYS.findIndex(
      (name) => text.length >= 3 && name.toLowerCase().startsWith(text),
    );
    if (index >= 0) return index + 1;
    throw new Refusal('Give --day a day of the week, such as monday.');
  }
  if (text === 'last') return LAST_DAY;
  if (/^(0?[1-9]|[12]\d|3[01])$/.test(text)) return Number(text);
  throw new Refusal(
    'Give --day 1 to 31, or last. For other periods, give --every week or --every day.',
  );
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
