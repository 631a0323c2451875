import { Temporal as Dates } from 'temporal-polyfill';
import { expect, test } from 'vitest';
import {
  canonicalPeriod,
  nextPeriod,
  periodAt,
  periodEndMs,
  periodLength,
  periodName,
  periodStartMs,
  previousPeriod,
} from '../../../core/domain/period.js';

test.each([
  ['2027-01', 'month', ['2027-1', ' 2027/01 ']],
  ['2027-W03', 'week', ['2027-w3', '2027W03', '2027/W03']],
  ['2026-W53', 'week', []],
  ['2027-01-05', 'day', ['2027-1-5', '2027/01/05']],
  ['2028-02-29', 'day', []],
])('%s is a %s with one spelling', (period, length, others) => {
  for (const text of [period, ...others]) expect(canonicalPeriod(text)).toBe(period);
  expect(periodLength(period)).toBe(length);
});

test.each([
  ...['2027-00', '2027-13', '2027-W00', '2027-W53', '2027-W003', '2027-W03-1', '2027-02-29'],
  ...['2027-04-31', '2027-01-00', '2027-01-15T00:00', '15/01/2027', '20270115', '1999-12', ''],
])('"%s" is no period', (text) => expect(canonicalPeriod(text)).toBeUndefined());

test('every day of 28 years lies in the month, ISO week and day that the calendar gives', () => {
  const wrong = [];
  for (let day = Dates.PlainDate.from('2020-01-01'); day.year < 2048; day = day.add({ days: 1 })) {
    const ms = Date.parse(`${day}T23:59:59.999Z`);
    const week = `${day.yearOfWeek}-W${String(day.weekOfYear).padStart(2, '0')}`;
    const periods = { month: `${day.toPlainYearMonth()}`, week, day: `${day}` };
    for (const [length, period] of Object.entries(periods)) {
      const next = nextPeriod(period);
      const isRight =
        periodAt(ms, length) === period &&
        periodStartMs(period) <= ms &&
        ms < periodEndMs(period) &&
        periodStartMs(next) === periodEndMs(period) &&
        next > period &&
        previousPeriod(next) === period;
      if (!isRight) wrong.push(period);
    }
  }
  expect(wrong).toEqual([]);
});

test('a period has a name for readers', () => {
  expect(['2027-01', '2027-W03', '2027-01-15'].map(periodName)).toEqual([
    'January 2027',
    'Week 3 of 2027',
    'January 15, 2027',
  ]);
});
