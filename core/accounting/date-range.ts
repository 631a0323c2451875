import { Temporal as Dates } from 'temporal-polyfill';
import { Refusal } from '../platform/errors.js';
import { canonicalTimeZone } from '../schedules/calendar.js';

export interface DateOptions {
  /** The first day, as `YYYY-MM-DD`. By default, the first of the month of `to`. */
  from?: string;
  /** The last day, which is included. By default today, or with no `from`, the end of last month. */
  to?: string;
  /** Such as `Europe/Berlin`. By default, this machine's. */
  timeZone?: string;
}

/** Whole days in one time zone. */
export interface DateRange extends Required<DateOptions> {
  since: Date;
  /** The first instant after the range. */
  until: Date;
  /** The day on which an instant falls. */
  dateOf: (at: Date) => string;
}

const QUARTER_HOUR_MS = 15 * 60 * 1000;

export function dateRangeOf(options: DateOptions): DateRange {
  const timeZone = timeZoneOf(options.timeZone);
  const today = Dates.PlainDate.from(datesIn(timeZone)(new Date()));
  const first = options.from === undefined ? undefined : parseDate(options.from);
  const usualLast = first ? today : today.with({ day: 1 }).subtract({ days: 1 });
  const last = options.to === undefined ? usualLast : parseDate(options.to);
  const [from, to] = [(first ?? last.with({ day: 1 })).toString(), last.toString()];
  if (from > to) refuse(`The first day, ${from}, is after the last, ${to}.`);

  const startOf = (day: Dates.PlainDate): Date =>
    new Date(day.toZonedDateTime(timeZone).epochMilliseconds);
  const since = startOf(Dates.PlainDate.from(from));
  const until = startOf(last.add({ days: 1 }));
  return { from, to, timeZone, since, until, dateOf: datesIn(timeZone) };
}

/** Finding a date is slow, so it is done once for each run of instants in one quarter of an hour. */
function datesIn(timeZone: string): DateRange['dateOf'] {
  let known = { quarter: NaN, date: '' };
  return (at) => {
    const quarter = Math.floor(at.getTime() / QUARTER_HOUR_MS);
    if (quarter !== known.quarter) {
      const local = Dates.Instant.fromEpochMilliseconds(at.getTime()).toZonedDateTimeISO(timeZone);
      known = { quarter, date: local.toPlainDate().toString() };
    }
    return known.date;
  };
}

function timeZoneOf(name: string | undefined): string {
  if (name === undefined) return Dates.Now.timeZoneId();
  return (
    canonicalTimeZone(name) ??
    refuse(`"${name}" is not a time zone. Give a name such as Europe/Berlin or UTC.`)
  );
}

function parseDate(text: string): Dates.PlainDate {
  try {
    if (/^2\d{3}-\d\d-\d\d$/.test(text)) return Dates.PlainDate.from(text);
  } catch {
    // It has the form of a date, but the calendar has no such day.
  }
  return refuse(`"${text}" is not a date. Write it like 2027-01-31.`);
}

function refuse(message: string): never {
  throw new Refusal(message, [], 'invalid_options');
}
