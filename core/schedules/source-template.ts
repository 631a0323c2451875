import { dirname } from 'node:path';
import {
  type PeriodLength,
  periodAt,
  periodEndMs,
  periodLength,
  periodStartMs,
} from '../domain/period.js';

/** Where each period's rows are. It is stored and shown, so it holds no connection. */
export type SourceTemplate = { kind: 'file'; path: string } | { kind: 'sql'; query: string };

const IN_PATH = /\{(period|year|month|week|day)\}/g;
/** The placeholders for a period's parts, in the order of its spelling. A week's year is ISO's. */
const PARTS: Record<PeriodLength, string[]> = {
  month: ['year', 'month'],
  week: ['year', 'week'],
  day: ['year', 'month', 'day'],
};
/** With or without the quotes that a person may put round it. */
const IN_QUERY = /('?)\{(period|period_start|period_end)\}\1/g;
const PASSWORD = /\bpassword=|:\/\/[^\s/:]*:[^\s/@]+@/i;

/** A query gets quoted literals: bare, 2027-01 would be a subtraction. */
export function sourceOfPeriod(template: SourceTemplate, period: string): SourceTemplate {
  const parts = period.split(/-W?/);
  const values: Record<string, string | undefined> = {
    ...Object.fromEntries(PARTS[periodLength(period)].map((name, index) => [name, parts[index]])),
    period,
    period_start: periodAt(periodStartMs(period), 'day'),
    period_end: periodAt(periodEndMs(period), 'day'),
  };
  const valueOf = (name: string): string => values[name] ?? '';
  if (template.kind === 'file') {
    return {
      ...template,
      path: template.path.replace(IN_PATH, (_, name: string) => valueOf(name)),
    };
  }
  const literal = (_: string, _quote: string, name: string): string => `'${valueOf(name)}'`;
  return { ...template, query: template.query.replace(IN_QUERY, literal) };
}

/** The deepest folder that is the same for every period. */
export function fixedFolderOf(path: string): string {
  return dirname(path.slice(0, path.search(IN_PATH) + 1));
}

export function templateProblem(
  template: SourceTemplate,
  length: PeriodLength = 'month',
): string | undefined {
  return template.kind === 'file'
    ? pathProblem(template.path, length)
    : queryProblem(template.query);
}

function pathProblem(path: string, length: PeriodLength): string | undefined {
  const parts = PARTS[length].map((name) => `{${name}}`);
  const listed = new Intl.ListFormat('en-GB').format(parts);
  const unknown = path.match(/\{[^{}]*\}/g)?.find((name) => !['{period}', ...parts].includes(name));
  if (unknown) return `The path of a ${length} may hold {period}, ${listed}, but not ${unknown}.`;
  if (path.includes('{period}') || parts.every((part) => path.includes(part))) return;
  return (
    `Put {period} in the path, as in bills-{period}.csv, or else ${listed}. ` +
    `Otherwise an earlier ${length}'s file would be billed again.`
  );
}

function queryProblem(query: string): string | undefined {
  if (PASSWORD.test(query)) {
    return 'The query holds a password, which would be stored and shown. Connect through BILLONCE_SOURCE_URL alone.';
  }
  const unknown = /\{\s*(period|year|month|week\b|day\b)[^{}]*\}/i.exec(
    query.replace(IN_QUERY, ''),
  )?.[0];
  return (
    unknown && `A query may hold {period}, {period_start} and {period_end}, but not ${unknown}.`
  );
}
