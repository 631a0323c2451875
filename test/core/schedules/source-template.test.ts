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
