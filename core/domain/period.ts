/**
 * A period is a month (`2027-01`), an ISO 8601 week (`2027-W03`) or a day (`2027-01-15`). Periods of
 * one length sort as text in the order of time. Their bounds are in UTC.
 */
export const PERIOD_LENGTHS = ['month', 'week', 'day'] as const;
export type PeriodLength = (typeof PERIOD_LENGTHS)[number];

export const FREQUENCIES = { month: 'monthly', week: 'weekly', day: 'daily' } as const;

const DAY_MS = 86_400_000;
const WEEK_MS = 7 * DAY_MS;

const MONTH_OR_DAY = /^(2\d{3})[-/](\d\d?)(?:[-/](\d\d?))?$/;
const WEEK = /^(2\d{3})[-/]?W(\d\d?)$/i;

/** `2027-1` and `2027/01` are `2027-01`: a second spelling would be a second bill. */
export function canonicalPeriod(text: string): string | undefined {
  const period = respelt(text.trim());
  if (period === undefined) return undefined;
  // A period that no calendar has, such as 30 February, starts in another.
  return periodAt(periodStartMs(period), periodLength(period)) === period ? period : undefined;
}

export function periodLength(period: string): PeriodLength {
  if (period.includes('W')) return 'week';
  return period.length === 'YYYY-MM'.length ? 'month' : 'day';
}

/** The first instant of a period. */
export function periodStartMs(period: string): number {
  const [year = NaN, part = NaN, day = 1] = period.split(/-W?/).map(Number);
  if (periodLength(period) !== 'week') return Date.UTC(year, part - 1, day);
  // Week 1 is the one that holds 4 January.
  return mondayMs(Date.UTC(year, 0, 4)) + (part - 1) * WEEK_MS;
}

/** The first instant after a period. */
export function periodEndMs(period: string): number {
  const start = new Date(periodStartMs(period));
  const length = periodLength(period);
  if (length === 'month') return start.setUTCMonth(start.getUTCMonth() + 1);
  return start.getTime() + (length === 'week' ? WEEK_MS : DAY_MS);
}

/** The period of a length that holds an instant. */
export function periodAt(ms: number, length: PeriodLength): string {
  const day = new Date(ms).toISOString().slice(0, 'YYYY-MM-DD'.length);
  if (length === 'day') return day;
  if (length === 'month') return day.slice(0, 'YYYY-MM'.length);
  // A week belongs to the year of its Thursday.
  const thursdayMs = mondayMs(Date.parse(day)) + 3 * DAY_MS;
  const year = new Date(thursdayMs).getUTCFullYear();
  return `${year}-W${twoDigits(Math.floor((thursdayMs - Date.UTC(year, 0)) / WEEK_MS) + 1)}`;
}

export function nextPeriod(period: string): string {
  return periodAt(periodEndMs(period), periodLength(period));
}

export function previousPeriod(period: string): string {
  return periodAt(periodStartMs(period) - 1, periodLength(period));
}

/** For readers: `January 2027`, `Week 3 of 2027` or `January 15, 2027`. */
export function periodName(period: string): string {
  const length = periodLength(period);
  if (length === 'week') return `Week ${Number(period.slice(-2))} of ${period.slice(0, 4)}`;
  const day = length === 'day' ? 'numeric' : undefined;
  const options = { day, month: 'long', year: 'numeric', timeZone: 'UTC' } as const;
  return new Date(periodStartMs(period)).toLocaleDateString('en-US', options);
}

function respelt(text: string): string | undefined {
  const [, weekYear, week] = WEEK.exec(text) ?? [];
  if (week) return `${weekYear}-W${twoDigits(week)}`;
  const [, year, month, day] = MONTH_OR_DAY.exec(text) ?? [];
  if (!month) return undefined;
  return `${year}-${twoDigits(month)}${day ? `-${twoDigits(day)}` : ''}`;
}

function mondayMs(midnightMs: number): number {
  return midnightMs - ((new Date(midnightMs).getUTCDay() + 6) % 7) * DAY_MS;
}

function twoDigits(value: number | string): string {
  return String(value).padStart(2, '0');
}
