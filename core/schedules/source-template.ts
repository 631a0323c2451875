import { dirname } from 'node:path';
import { Temporal as Dates } from 'temporal-polyfill';

/** Where each month's rows are. It is stored and shown, so it holds no connection. */
export type SourceTemplate = { kind: 'file'; path: string } | { kind: 'sql'; query: string };

const IN_PATH = /\{(period|year|month)\}/g;
/** With or without the quotes that a person may put round it. */
const IN_QUERY = /('?)\{(period|period_start|period_end)\}\1/g;
const PASSWORD = /\bpassword=|:\/\/[^\s/:]*:[^\s/@]+@/i;

/** A query gets quoted literals: bare, 2027-01 would be a subtraction. */
export function sourceOfPeriod(template: SourceTemplate, period: string): SourceTemplate {
  const month = Dates.PlainYearMonth.from(period);
  const values: Record<string, string> = {
    period,
    year: period.slice(0, 4),
    month: period.slice(5),
    period_start: `${period}-01`,
    period_end: `${month.add({ months: 1 }).toString()}-01`,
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

/** The deepest folder that is the same every month. */
export function fixedFolderOf(path: string): string {
  return dirname(path.slice(0, path.search(IN_PATH) + 1));
}

export function templateProblem(template: SourceTemplate): string | undefined {
  return template.kind === 'file' ? pathProblem(template.path) : queryProblem(template.query);
}

function pathProblem(path: string): string | undefined {
  const unknown = /\{[^{}]*\}/.exec(path.replace(IN_PATH, ''))?.[0];
  if (unknown) return `A path may hold {period}, {year} and {month}, but not ${unknown}.`;
  if (path.includes('{period}') || (path.includes('{year}') && path.includes('{month}'))) return;
  return (
    'Put {period} in the path, as in bills-{period}.csv, or both {year} and {month}. ' +
    "Otherwise last month's file would be billed again."
  );
}

function queryProblem(query: string): string | undefined {
  if (PASSWORD.test(query)) {
    return 'The query holds a password, which would be stored and shown. Connect through BILLONCE_SOURCE_URL alone.';
  }
  const unknown = /\{\s*(period|year|month)[^{}]*\}/i.exec(query.replace(IN_QUERY, ''))?.[0];
  return (
    unknown && `A query may hold {period}, {period_start} and {period_end}, but not ${unknown}.`
  );
}
