import { expect, test } from 'vitest';
import {
  fixedFolderOf,
  sourceOfPeriod,
  templateProblem,
} from '../../../core/schedules/source-template.js';

test('a path takes the period, whole or in parts', () => {
  const path = '/data/{year}/{month}/bills-{period}.csv';
  expect(sourceOfPeriod({ kind: 'file', path }, '2027-03').path).toBe(
    '/data/2027/03/bills-2027-03.csv',
  );
  expect([path, '/data/bills-{period}.csv'].map(fixedFolderOf)).toEqual(['/data', '/data']);
});

test('a query gets quoted literals, whether or not its author quoted them', () => {
  const query = `{period}, '{period}', {period_start}, {period_end}, '{a,b}'`;
  expect(sourceOfPeriod({ kind: 'sql', query }, '2026-12').query).toBe(
    `'2026-12', '2026-12', '2026-12-01', '2027-01-01', '{a,b}'`,
  );
  expect(templateProblem({ kind: 'sql', query })).toBeUndefined();
});

test.each([
  [{ kind: 'file', path: '/bills.csv' }, 'billed again'],
  [{ kind: 'file', path: '/bills-{month}.csv' }, 'billed again'],
  [{ kind: 'file', path: '/{period}-{day}.csv' }, 'not {day}'],
  [{ kind: 'sql', query: "WHERE month = '{month}'" }, 'not {month}'],
  [{ kind: 'sql', query: "FROM dblink('host=db password=secret', '')" }, 'holds a password'],
])('%o is refused', (template, problem) => {
  expect(templateProblem(template)).toContain(problem);
});

test.each([
  ['2026-W53', '/{year}/{week}', '/2026/53', "'2026-12-28' '2027-01-04'"],
  ['2027-02-28', '/{year}/{month}/{day}', '/2027/02/28', "'2027-02-28' '2027-03-01'"],
])('%s has its own parts and bounds', (period, path, filled, bounds) => {
  expect(sourceOfPeriod({ kind: 'file', path }, period).path).toBe(filled);
  const query = '{period_start} {period_end}';
  expect(sourceOfPeriod({ kind: 'sql', query }, period).query).toBe(bounds);
});

test('a path that names only a month is refused for a week or a day, which would bill its file again', () => {
  const problem = (path, length) => templateProblem({ kind: 'file', path }, length);
  expect(problem('/{year}-{month}.csv', 'day')).toContain('billed again');
  expect(problem('/{year}-{month}.csv', 'week')).toContain('not {month}');
  expect(problem('/{year}-{month}-{day}.csv', 'day')).toBeUndefined();
  expect(problem('/{year}-{week}.csv', 'week')).toBeUndefined();
});
