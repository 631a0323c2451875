import { Temporal as Dates } from 'temporal-polyfill';
import { LAST_DAY } from '../domain/option-values.js';

export interface Timing {
  /** 1 to 31. A day that a month lacks means its last. */
  day: number;
  hour: number;
  minute: number;
  timeZone: string;
  bills: 'arrears' | 'advance';
}

export interface BillingTime {
  period: string;
  dueMs: number;
}

/** A time on the zone's clocks, in each of `months` (1 to 12). */
export interface FiringRule {
  months: number[];
  day: number;
  hour: number;
  minute: number;
}

/**
 * Temporal skips a time that daylight saving leaves out, so a schedule fires again past the longest
 * such gap. The first firing to claim the month counts.
 */
const FIRING_DELAYS_HOURS = [0, 1, 2];
/** Covers the last of those firings on a day when the clocks go back. */
const WINDOW_MS = 5 * 3_600_000;
const LEAP_AND_COMMON_YEAR = [2028, 2029];

export function canonicalTimeZone(name: string): string | undefined {
  // Temporal's server knows zones by name only, and an abbreviation such as EST ignores summer time.
  if (!/^(utc|[a-z]+(\/[\w+-]+)+)$/i.test(name)) return undefined;
  try {
    return Dates.Now.zonedDateTimeISO(name).timeZoneId;
  } catch {
    return undefined;
  }
}

/** Temporal's calendars have no last day of the month, so each month gets its own day. */
export function firingRules(timing: Timing): FiringRule[] {
  const rules = new Map<string, FiringRule>();
  for (const year of LEAP_AND_COMMON_YEAR) {
    for (let index = 1; index <= 12; index++) {
      for (const hours of FIRING_DELAYS_HOURS) {
        const due = clockTimeIn(new Dates.PlainYearMonth(year, index), timing);
        const { month, day, hour, minute } = due.add({ hours });
        const rule = rules.get(`${day} ${hour}`) ?? { months: [], day, hour, minute };
        if (!rule.months.includes(month)) rule.months.push(month);
        rules.set(`${day} ${hour}`, rule);
      }
    }
  }
  return [...rules.values()];
}

/** The period that a firing may bill. A leap year's 28 February, for one, may bill none. */
export function periodOfFiring(timing: Timing, scheduledMs: number): string | undefined {
  const { period, dueMs } = lastBillingTime(timing, scheduledMs);
  return scheduledMs < dueMs + WINDOW_MS ? period : undefined;
}

/** The latest at or before an instant. */
export function lastBillingTime(timing: Timing, atMs: number): BillingTime {
  return billingTimeIn(lastBillingMonth(timing, atMs), timing);
}

export function nextBillingTimes(timing: Timing, afterMs: number, count: number): BillingTime[] {
  const last = lastBillingMonth(timing, afterMs);
  return Array.from({ length: count }, (_, index) =>
    billingTimeIn(last.add({ months: index + 1 }), timing),
  );
}

export function billingTimesBetween(
  timing: Timing,
  afterMs: number,
  untilMs: number,
): BillingTime[] {
  const { months } = lastBillingMonth(timing, afterMs).until(lastBillingMonth(timing, untilMs), {
    largestUnit: 'months',
  });
  return nextBillingTimes(timing, afterMs, Math.max(months, 0));
}

/** On the zone's clocks: `2027-03-01T09:00:00+01:00`. */
export function localTime({ timeZone }: Timing, atMs: number): string {
  return inZone(atMs, timeZone).toString({ timeZoneName: 'never', smallestUnit: 'second' });
}

function lastBillingMonth(timing: Timing, atMs: number): Dates.PlainYearMonth {
  let month = inZone(atMs, timing.timeZone).toPlainDate().toPlainYearMonth();
  while (billingTimeIn(month, timing).dueMs > atMs) month = month.subtract({ months: 1 });
  return month;
}

/** A time that is skipped moves forward by the gap; of one that is repeated, the first counts. */
function billingTimeIn(month: Dates.PlainYearMonth, timing: Timing): BillingTime {
  // The last day closes its month: arrears are then that month, and an advance is the next.
  const months = (timing.bills === 'arrears' ? -1 : 0) + (timing.day === LAST_DAY ? 1 : 0);
  return {
    period: month.add({ months }).toString(),
    dueMs: clockTimeIn(month, timing).toZonedDateTime(timing.timeZone).epochMilliseconds,
  };
}

function clockTimeIn(
  month: Dates.PlainYearMonth,
  { day, hour, minute }: Timing,
): Dates.PlainDateTime {
  return month
    .toPlainDate({ day: Math.min(day, month.daysInMonth) })
    .toPlainDateTime({ hour, minute });
}

function inZone(atMs: number, timeZone: string): Dates.ZonedDateTime {
  return Dates.Instant.fromEpochMilliseconds(atMs).toZonedDateTimeISO(timeZone);
}
