import { Temporal as Dates } from 'temporal-polyfill';
import { LAST_DAY } from '../domain/option-values.js';
import {
  type PeriodLength,
  nextPeriod,
  periodAt,
  periodEndMs,
  periodStartMs,
  previousPeriod,
} from '../domain/period.js';
import { DAY_MS, HOUR_MS } from '../platform/duration.js';

export interface Timing {
  /** The length of the periods that are billed. By default, `month`. */
  every?: PeriodLength;
  /**
   * Of a month, 1 to 31: a day that it lacks means its last. Of a week, 1 (Monday) to 7. A daily
   * schedule has none.
   */
  day?: number;
  hour: number;
  minute: number;
  timeZone: string;
  bills: 'arrears' | 'advance';
}

export interface BillingTime {
  period: string;
  dueMs: number;
}

/** A time on the zone's clocks, on every date that fits. What is left out fits any date. */
export interface FiringRule {
  /** 1 to 12. */
  months?: number[];
  day?: number;
  /** 1 (Monday) to 7. */
  weekday?: number;
  hour: number;
  minute: number;
}

/**
 * Temporal skips a time that daylight saving leaves out, so a schedule fires again past the longest
 * such gap. The first firing to claim the period counts.
 */
const FIRING_DELAYS_HOURS = [0, 1, 2];
/** Covers the last of those firings on a day when the clocks go back. */
const WINDOW_MS = 5 * HOUR_MS;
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

export function lengthOf({ every = 'month' }: Timing): PeriodLength {
  return every;
}

export function firingRules(timing: Timing): FiringRule[] {
  const length = lengthOf(timing);
  if (length === 'month') return monthlyRules(timing);
  return firingTimesIn(periodAt(0, length), timing).map(({ dayOfWeek, hour, minute }) =>
    length === 'week' ? { weekday: dayOfWeek, hour, minute } : { hour, minute },
  );
}

/** Temporal's calendars have no last day of the month, so each month gets its own day. */
function monthlyRules(timing: Timing): FiringRule[] {
  const rules = new Map<string, FiringRule & { months: number[] }>();
  for (const year of LEAP_AND_COMMON_YEAR) {
    for (let index = 0; index < 12; index++) {
      const times = firingTimesIn(periodAt(Date.UTC(year, index), 'month'), timing);
      for (const { month, day, hour, minute } of times) {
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
  return billingTimeIn(lastPeriodFiredIn(timing, atMs), timing);
}

export function nextBillingTimes(timing: Timing, afterMs: number, count: number): BillingTime[] {
  let period = lastPeriodFiredIn(timing, afterMs);
  return Array.from({ length: count }, () => {
    period = nextPeriod(period);
    return billingTimeIn(period, timing);
  });
}

export function billingTimesBetween(
  timing: Timing,
  afterMs: number,
  untilMs: number,
): BillingTime[] {
  const times: BillingTime[] = [];
  const last = lastPeriodFiredIn(timing, untilMs);
  for (let period = lastPeriodFiredIn(timing, afterMs); period < last;) {
    period = nextPeriod(period);
    times.push(billingTimeIn(period, timing));
  }
  return times;
}

/** On the zone's clocks: `2027-03-01T09:00:00+01:00`. */
export function localTime({ timeZone }: Timing, atMs: number): string {
  return inZone(atMs, timeZone).toString({ timeZoneName: 'never', smallestUnit: 'second' });
}

/** The period of the zone's calendar that holds the latest billing time. */
function lastPeriodFiredIn(timing: Timing, atMs: number): string {
  const today = inZone(atMs, timing.timeZone).toPlainDate();
  let period = periodAt(Date.parse(today.toString()), lengthOf(timing));
  while (billingTimeIn(period, timing).dueMs > atMs) period = previousPeriod(period);
  return period;
}

/** A time that is skipped moves forward by the gap; of one that is repeated, the first counts. */
function billingTimeIn(period: string, timing: Timing): BillingTime {
  // The last day closes its month: arrears are then that month, and an advance is the next.
  const current = timing.day === LAST_DAY ? nextPeriod(period) : period;
  return {
    period: timing.bills === 'arrears' ? previousPeriod(current) : current,
    dueMs: clockTimeIn(period, timing).toZonedDateTime(timing.timeZone).epochMilliseconds,
  };
}

function firingTimesIn(period: string, timing: Timing): Dates.PlainDateTime[] {
  return FIRING_DELAYS_HOURS.map((hours) => clockTimeIn(period, timing).add({ hours }));
}

function clockTimeIn(period: string, { day = 1, hour, minute }: Timing): Dates.PlainDateTime {
  const dayMs = Math.min(periodStartMs(period) + (day - 1) * DAY_MS, periodEndMs(period) - DAY_MS);
  return Dates.PlainDate.from(periodAt(dayMs, 'day')).toPlainDateTime({ hour, minute });
}

function inZone(atMs: number, timeZone: string): Dates.ZonedDateTime {
  return Dates.Instant.fromEpochMilliseconds(atMs).toZonedDateTimeISO(timeZone);
}
