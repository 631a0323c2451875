import type { DateFormat } from './types.js';

/** The day that a text means in each format, as `YYYY-MM-DD`. It may mean none in either. */
export type DateReadings = Partial<Record<DateFormat, string>>;

const MONTHS = `january february march april may june july august september october november
  december`.split(/\s+/);

/** The day is taken as written, whatever time and zone follow it. */
const TIME = String.raw`(?:(?:T|,? )\d\d?:\d\d.*)?$`;
const YEAR_FIRST = new RegExp(String.raw`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)${TIME}`);
const YEAR_LAST = new RegExp(String.raw`^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)${TIME}`);
const DAY_THEN_NAME = new RegExp(String.raw`^(\d\d?)[- ]([A-Za-z]{3,})[-,. ]+(\d{4}|\d\d)${TIME}`);
const NAME_THEN_DAY = new RegExp(String.raw`^([A-Za-z]{3,})\.? (\d\d?),? (\d{4})${TIME}`);
const COMPACT = /^(20\d\d)(\d\d)(\d\d)$/;
const UNIX_SECONDS = /^[12]\d{9}$/;

export function readingsOf(text: string): DateReadings {
  const [, first, second, year] = YEAR_LAST.exec(text) ?? [];
  if (year !== undefined) {
    return {
      'day-first': calendarDay(year, Number(second), Number(first)),
      'month-first': calendarDay(year, Number(first), Number(second)),
    };
  }
  const day = plainDay(text);
  return { 'day-first': day, 'month-first': day };
}

/** In `27/01/05` the year may as well come first. */
export function hasUncertainYear(text: string): boolean {
  return YEAR_LAST.exec(text)?.[3]?.length === 2;
}

function plainDay(text: string): string | undefined {
  let parts = YEAR_FIRST.exec(text) ?? COMPACT.exec(text);
  if (parts) return calendarDay(parts[1], Number(parts[2]), Number(parts[3]));
  parts = DAY_THEN_NAME.exec(text);
  if (parts) return calendarDay(parts[3], monthNumber(parts[2]), Number(parts[1]));
  parts = NAME_THEN_DAY.exec(text);
  if (parts) return calendarDay(parts[3], monthNumber(parts[1]), Number(parts[2]));
  if (!UNIX_SECONDS.test(text)) return undefined;
  return new Date(Number(text) * 1_000).toISOString().slice(0, 10);
}

function monthNumber(name = ''): number {
  return MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1;
}

function calendarDay(writtenYear = '', month: number, day: number): string | undefined {
  const year = Number(writtenYear) + (writtenYear.length === 2 ? 2000 : 0);
  const daysInMonth = new Date(Date.UTC(year, month, 0)).getUTCDate();
  // Systems write 0001-01-01, 1899-12-30 or 1970-01-01 where they have no date.
  if (year <= 1970 || month < 1 || month > 12 || day < 1 || day > daysInMonth) return undefined;
  return `${year}-${String(month).padStart(2, '0')}-${String(day).padStart(2, '0')}`;
}
