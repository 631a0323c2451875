import { columnsCalled, columnsIn, firstFound } from './column-names.js';
import type { Description } from './description.js';
import { isGroupedReport, missingColumn } from './header.js';
import type { Questions } from './questions.js';
import { type TableBatch, keyword, textAt } from './table.js';
import type { Match, ReadOptions } from './types.js';
import { CUSTOMER_NAMES } from './vocabulary.js';

export interface CustomerColumn {
  column: number;
  match: Match;
  /** The customer stands on a row of its own, above its invoices. */
  isHeading: boolean;
}

export function isCustomerId(text: string): boolean {
  return /^cus_\w+$/.test(text);
}

export function isEmail(text: string): boolean {
  return /^[^\s@,;<>]+@[^\s@,;<>.]+(?:\.[^\s@,;<>.]+)+$/.test(text);
}

type Kind = keyof typeof CUSTOMER_NAMES;

const KINDS_BY_MATCH: Record<Match['by'], Kind[]> = {
  id: ['id', 'anyId', 'any'],
  metadata: ['metadata', 'anyId', 'any'],
  email: ['email', 'any', 'anyId'],
  name: ['name', 'any', 'looseName'],
};

/** `Customer ID` is `customer_id` in metadata. A name that already looks like a key is kept. */
function asKey(name: string): string {
  return /^[a-z]\w*$/.test(name)
    ? name
    : name
        .toLowerCase()
        .split(/[^a-z]+/)
        .filter(Boolean)
        .join('_');
}

/** Takes the surest way to find customers that the table offers: id, key, e-mail, then name. */
export function chooseCustomerColumn(
  batch: TableBatch,
  description: Description,
  { match, columns }: ReadOptions,
  questions: Questions,
): CustomerColumn {
  const { header, rows } = batch;
  const named = (...kinds: Kind[]): number[] =>
    kinds.flatMap((kind) => columnsIn(header, CUSTOMER_NAMES[kind]));
  const holds = (test: (text: string) => boolean) => (column: number) =>
    rows.some((row) => test(textAt(row, column)));
  const filled = (kind: Kind): number[] => named(kind).filter(holds(Boolean));

  const evidentMatch = (column: number): Match => {
    const name = header[column] ?? '';
    const is = (kind: Kind): boolean => CUSTOMER_NAMES[kind].has(keyword(name));
    if (is('id') || holds(isCustomerId)(column)) return { by: 'id' };
    const [, by] =
      Object.entries(description.match ?? {}).find(([text]) => keyword(text) === keyword(name)) ??
      [];
    if (by === 'id' || by === 'email' || by === 'name') return { by };
    if (by) return { by: 'metadata', key: by.slice('metadata:'.length) };
    if (is('metadata')) return { by: 'metadata', key: asKey(name) };
    if (is('email') || holds(isEmail)(column)) return { by: 'email' };
    return is('anyId') ? { by: 'metadata', key: asKey(name) } : { by: 'name' };
  };

  const described = [description.columns?.customer ?? []]
    .flat()
    .map((name) => columnsCalled(header, name));
  const candidates = (): number[][] => {
    if (columns?.customer) return described;
    if (match) {
      return [
        match.by === 'metadata' ? columnsCalled(header, match.key) : [],
        ...described.map((found) => found.filter((at) => evidentMatch(at).by === match.by)),
        ...KINDS_BY_MATCH[match.by].map((kind) => named(kind)),
        ...(described.length === 1 ? described : []),
      ];
    }
    return [
      ...described.map((found) => found.filter(holds(Boolean))),
      filled('id'),
      named('any', 'anyId').filter(holds(isCustomerId)),
      filled('metadata'),
      named('any', 'anyId').filter(holds(isEmail)),
      ...(['email', 'name', 'any', 'anyId'] as const).map(filled),
      ...(isGroupedReport(header) && holds(Boolean)(0) ? [] : [filled('looseName')]),
      named('id', 'any', 'anyId', 'metadata', 'email', 'name').slice(0, 1),
      ...(isGroupedReport(header) ? [] : described),
    ];
  };

  const column = questions.oneColumn('customer', firstFound(candidates()), batch);
  if (column !== undefined)
    return { column, match: match ?? evidentMatch(column), isHeading: false };
  if (columns?.customer || !isGroupedReport(header)) {
    throw missingColumn('customer', header, description.columns?.customer);
  }
  return { column: 0, match: match ?? { by: 'name' }, isHeading: true };
}
