import { canonicalPeriod } from '../domain/period.js';
import { DEFAULT_SERIES, type RunName, canonicalSeries } from '../domain/run.js';
import { Refusal } from '../platform/errors.js';

export function seriesFrom(text: string = DEFAULT_SERIES): string {
  const series = canonicalSeries(text);
  if (series !== undefined) return series;
  throw new Refusal(
    `"${text}" cannot name a series. Use up to 40 letters, digits, - and _.`,
    [],
    'invalid_options',
  );
}

/** For a filter, where no series means every series. */
export function seriesFilterFrom(text?: string): string | undefined {
  return text === undefined ? undefined : seriesFrom(text);
}

export function runNameFrom(periodText: string, seriesText?: string): RunName {
  const period = canonicalPeriod(periodText);
  if (period !== undefined) return { series: seriesFrom(seriesText), period };
  throw new Refusal(
    `"${periodText}" is not a period. Give a month, a week or a day: 2027-01, 2027-W03 or 2027-01-15.`,
    [],
    'invalid_options',
  );
}

/** How to name a run on the command line. */
export function runArguments({ series, period }: RunName): string {
  return series === DEFAULT_SERIES ? period : `${period} --series ${series}`;
}

export function scheduleCommand(action: string, series: string): string {
  return `billonce schedule ${action}${series === DEFAULT_SERIES ? '' : ` --series ${series}`}`;
}
