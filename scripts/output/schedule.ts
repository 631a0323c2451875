import { formatMoney } from '../../core/domain/money.js';
import {
  type PeriodStatus,
  type ScheduleStatus,
  type Stall,
  describeTiming,
  scheduleCommand,
} from '../../core/index.js';
import { stallLine } from './next-steps.js';
import { tableLines } from './table.js';

/** Older periods are shown only while they need an operator. */
const PERIODS_SHOWN = 6;

export function listLines(schedules: ScheduleStatus[], stall: Stall | null): string[] {
  if (schedules.length === 0) return ['No schedules. See `billonce schedule create --help`.'];
  return [
    ...schedules.flatMap((schedule) => ['', ...scheduleLines(schedule)]).slice(1),
    ...(stall ? ['', stallLine(stall)] : []),
  ];
}

type Definition = Pick<ScheduleStatus, 'series' | 'timing' | 'source' | 'ceiling' | 'allowEmpty'>;

export function definitionLines(schedule: Definition): string[] {
  const { series, source, ceiling } = schedule;
  const caps = Object.entries(ceiling ?? {}).map(([currency, amountMinor]) =>
    formatMoney({ amountMinor, currency }),
  );
  return [
    `Series ${series}: ${describeTiming(schedule.timing)}`,
    `  From ${source.kind === 'file' ? source.path : source.query.replace(/\s+/g, ' ')}`,
    ceiling
      ? `  Approves by itself up to ${caps.join(' + ')} a ${schedule.timing.every ?? 'month'}`
      : '  Each plan waits for approval',
    ...(schedule.allowEmpty ? ['  Skips a period with no rows'] : []),
  ];
}

export function scheduleLines(status: ScheduleStatus): string[] {
  const { series, paused } = status;
  const periods = status.periods.filter(
    ({ personNeeded }, index) => index < PERIODS_SHOWN || personNeeded,
  );
  const times = status.next.map(({ at, period }) => [
    `${at.slice(0, 10)} ${at.slice(11, 16)} (UTC${at.slice(19)})`,
    period,
  ]);
  return [
    ...definitionLines(status),
    ...(status.imported
      ? ['  Imported from Temporal, where 0.1.0 kept it. Delete it if it is not yours']
      : []),
    '',
    ...(paused
      ? [
          `  Paused${status.pausedBy === 'temporal' ? ' in Temporal' : ''}. To bill again: ${scheduleCommand('resume', series)}`,
        ]
      : tableLines(['Next billing time', 'Period'], times)),
    ...(periods.length > 0 ? [''] : []),
    ...periods.flatMap(periodLines).map((line) => `  ${line}`),
  ];
}

export function periodLines(status: PeriodStatus): string[] {
  const { period, outcome, reason, nextCommand } = status;
  const wasRunSince =
    status.hasRun && !status.personNeeded && ['waiting', 'refused'].includes(outcome);
  const [first, ...rest] = reason?.split('\n') ?? [];
  const details = [...(wasRunSince ? [] : rest), ...(nextCommand ? [`Next: ${nextCommand}`] : [])];
  return [
    `${period} ${wasRunSince ? 'has since been run' : outcome + (first ? `: ${first}` : '')}`,
    ...details.map((line) => `  ${line}`),
  ];
}
