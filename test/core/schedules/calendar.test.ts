import { Temporal as Dates } from 'temporal-polyfill';
import { expect, test } from 'vitest';
import {
  billingTimesBetween,
  canonicalTimeZone,
  firingRules,
  localTime,
  nextBillingTimes,
  periodOfFiring,
} from '../../../core/schedules/calendar.js';
import { duePeriods } from '../../../core/schedules/schedule.js';

const timingOf = (changes) => ({
  day: 1,
  hour: 9,
  minute: 0,
  timeZone: 'UTC',
  bills: 'arrears',
  ...changes,
});
const next = (changes, after, count = 1) => {
  const timing = timingOf(changes);
  return nextBillingTimes(timing, Date.parse(after), count).map(
    ({ dueMs, period }) => `${localTime(timing, dueMs)} ${period}`,
  );
};

test('a day that a month lacks is its last', () => {
  expect(next({ day: 30 }, '2027-01-31', 2)).toEqual([
    '2027-02-28T09:00:00+00:00 2027-01',
    '2027-03-30T09:00:00+00:00 2027-02',
  ]);
  expect(next({ day: 31 }, '2028-02-01')).toEqual(['2028-02-29T09:00:00+00:00 2028-02']);
});

test.each([
  [1, 'arrears', '2026-12'],
  [1, 'advance', '2027-01'],
  [31, 'arrears', '2027-01'],
  [31, 'advance', '2027-02'],
])('in January, day %i in %s bills %s', (day, bills, period) => {
  expect(next({ day, bills }, '2027-01-01')[0]).toMatch(new RegExp(`^2027-01.* ${period}$`));
});

test("the period follows the zone's calendar, not UTC's", () => {
  const auckland = timingOf({ hour: 0, minute: 30, timeZone: 'Pacific/Auckland' });
  expect(periodOfFiring(auckland, Date.parse('2026-12-31T11:30Z'))).toBe('2026-12');
  const hawaii = timingOf({ day: 31, hour: 23, timeZone: 'Pacific/Honolulu' });
  expect(periodOfFiring(hawaii, Date.parse('2027-01-01T09:00Z'))).toBe('2026-12');
});

test('a skipped time moves past the gap, and a repeated one is taken the first time', () => {
  const zone = { minute: 30, timeZone: 'America/New_York' };
  expect(next({ ...zone, day: 14, hour: 2 }, '2027-03-01')).toEqual([
    '2027-03-14T03:30:00-04:00 2027-02',
  ]);
  expect(next({ ...zone, day: 7, hour: 1 }, '2027-11-01')).toEqual([
    '2027-11-07T01:30:00-04:00 2027-10',
  ]);
});

test('28 February bills for the last day only in a common year', () => {
  expect(periodOfFiring(timingOf({ day: 31 }), Date.parse('2027-02-28T09:00Z'))).toBe('2027-02');
  expect(periodOfFiring(timingOf({ day: 31 }), Date.parse('2028-02-28T09:00Z'))).toBeUndefined();
});

test.each([
  ['America/New_York', 14, 2, 30],
  ['Europe/Berlin', 31, 2, 30],
  ['America/Nuuk', 27, 23, 30],
  ['America/Santiago', 5, 0, 0],
  ['Australia/Lord_Howe', 3, 2, 15],
  ['Antarctica/Troll', 28, 1, 0],
  ['Asia/Kathmandu', 31, 23, 59],
  ['UTC', 29, 22, 0],
])(
  'in %s on day %i at %i:%i, every month is fired for within an hour',
  (timeZone, day, hour, minute) => {
    const timing = timingOf({ timeZone, day, hour, minute });
    const firstMs = new Map();
    for (const year of [2027, 2028, 2029]) {
      for (const { months, ...rule } of firingRules(timing)) {
        for (const month of months) {
          const clock = Dates.PlainDateTime.from({ year, month, ...rule });
          // The worst that a server may do: drop a skipped time, and take a repeated one late.
          const zoned = clock.toZonedDateTime(timeZone, { disambiguation: 'later' });
          if (clock.day !== rule.day || !zoned.toPlainDateTime().equals(clock)) continue;
          const period = periodOfFiring(timing, zoned.epochMilliseconds);
          firstMs.set(period, Math.min(firstMs.get(period) ?? Infinity, zoned.epochMilliseconds));
        }
      }
    }
    const due = billingTimesBetween(timing, Date.parse('2027-01-02'), Date.parse('2029-01-02'));
    expect(due).toHaveLength(24);
    for (const { period, dueMs } of due) {
      expect(firstMs.get(period) - dueMs, period).toBeGreaterThanOrEqual(0);
      expect(firstMs.get(period) - dueMs, period).toBeLessThanOrEqual(3_600_000);
    }
  },
);

test('weekly and daily arrears are the last period that has ended, and an advance the current one', () => {
  const sunday = { every: 'week', day: 7 };
  expect(next({ every: 'week', day: 1 }, '2027-01-01', 2)).toEqual([
    '2027-01-04T09:00:00+00:00 2026-W53',
    '2027-01-11T09:00:00+00:00 2027-W01',
  ]);
  expect(next(sunday, '2027-01-01')).toEqual(['2027-01-03T09:00:00+00:00 2026-W52']);
  expect(next({ ...sunday, bills: 'advance' }, '2027-01-01')).toEqual([
    '2027-01-03T09:00:00+00:00 2026-W53',
  ]);
  const daily = { every: 'day', day: undefined, timeZone: 'Pacific/Auckland' };
  expect(next(daily, '2026-12-31')).toEqual(['2027-01-01T09:00:00+13:00 2026-12-31']);
  expect(next({ ...daily, bills: 'advance' }, '2026-12-31')).toEqual([
    '2027-01-01T09:00:00+13:00 2027-01-01',
  ]);
});

test.each([
  ['week', 7, 'America/New_York', 2, 52],
  ['week', 6, 'America/Nuuk', 23, 52],
  ['week', 7, 'Pacific/Kiritimati', 23, 52],
  ['day', undefined, 'Europe/Berlin', 2, 364],
  ['day', undefined, 'America/Nuuk', 23, 364],
])(
  'each %s (day %s) in %s at %i:30 is fired for within an hour',
  (every, day, timeZone, hour, count) => {
    const timing = timingOf({ every, day, timeZone, hour, minute: 30 });
    const rules = firingRules(timing);
    const firstMs = new Map();
    for (let days = 0; days < 370; days++) {
      const date = Dates.PlainDate.from('2027-01-01').add({ days });
      for (const { weekday = date.dayOfWeek, ...time } of rules) {
        const clock = date.toPlainDateTime(time);
        const zoned = clock.toZonedDateTime(timeZone, { disambiguation: 'later' });
        if (weekday !== date.dayOfWeek || !zoned.toPlainDateTime().equals(clock)) continue;
        const period = periodOfFiring(timing, zoned.epochMilliseconds);
        firstMs.set(period, Math.min(firstMs.get(period) ?? Infinity, zoned.epochMilliseconds));
      }
    }
    const due = billingTimesBetween(timing, Date.parse('2027-01-04'), Date.parse('2028-01-03'));
    expect(new Set(due.map(({ period }) => period)).size).toBe(count);
    for (const { period, dueMs } of due) {
      expect([0, 3_600_000], period).toContain(firstMs.get(period) - dueMs);
    }
  },
);

test('a schedule made just after a billing time does not take up that month', () => {
  const timing = timingOf({});
  const due = (activeSince) =>
    duePeriods({ timing, activeSince: new Date(activeSince) }, Date.parse('2027-01-01T11:00Z'));
  expect(due('2027-01-01T09:10Z')).toEqual([]);
  expect(due('2027-01-01T08:50Z')).toHaveLength(1);
});

test('a zone is a full name, in its canonical spelling', () => {
  expect(['europe/berlin', 'utc'].map(canonicalTimeZone)).toEqual(['Europe/Berlin', 'UTC']);
  expect(['EST', '+01:00', 'Europe/Nowhere'].filter(canonicalTimeZone)).toEqual([]);
});
