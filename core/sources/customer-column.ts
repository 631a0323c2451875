import { Refusal } from '../platform/errors.js';
import { CUSTOMER_NAMES } from './column-names.js';
import { columnsCalled, columnsIn, isGroupedReport, missingColumn } from './header.js';
import { type TableBatch, keyword, quoted, textAt } from './table.js';
import type { Match, ReadOptions } from './types.js';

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
  { header, rows }: TableBatch,
  options: ReadOptions,
): CustomerColumn {
  const named = (...kinds: Kind[]): number[] =>
    kinds.flatMap((kind) => columnsIn(header, CUSTOMER_NAMES[kind]));
  const holds = (test: (text: string) => boolean) => (column: number) =>
    rows.some((row) => test(textAt(row, column)));

  const candidates = (): number[][] => {
    const { columns, match } = options;
    if (columns?.customer) return [columnsCalled(header, columns.customer)];
    if (match) {
      const ownKey = match.by === 'metadata' ? columnsCalled(header, match.key) : [];
      return [ownKey, ...KINDS_BY_MATCH[match.by].map((kind) => named(kind))];
    }
    const filled = (kind: Kind): number[] => named(kind).filter(holds(Boolean));
    return [
      filled('id'),
      named('any', 'anyId').filter(holds(isCustomerId)),
      filled('metadata'),
      named('any', 'anyId').filter(holds(isEmail)),
      ...(['email', 'name', 'any', 'anyId'] as const).map(filled),
      ...(isGroupedReport(header) && holds(Boolean)(0) ? [] : [filled('looseName')]),
      named('id', 'any', 'anyId', 'metadata', 'email', 'name').slice(0, 1),
    ];
  };

  const [column, rival] = candidates().find((columns) => columns.length > 0) ?? [];
  if (column === undefined) {
    if (options.columns?.customer || !isGroupedReport(header)) {
      throw missingColumn('customer', header, options);
    }
    return { column: 0, match: options.match ?? { by: 'name' }, isHeading: true };
  }
  const name = header[column] ?? '';
  if (rival !== undefined) {
    const both = `${quoted(name)} and ${quoted(header[rival] ?? '')}`;
    throw new Refusal(`Both ${both} could be the customer. Name one with --customer-column.`);
  }

  const is = (kind: Kind): boolean => CUSTOMER_NAMES[kind].has(keyword(name));
  const evidentMatch = (): Match => {
    if (is('id') || holds(isCustomerId)(column)) return { by: 'id' };
    if (is('metadata')) return { by: 'metadata', key: asKey(name) };
    if (is('email') || holds(isEmail)(column)) return { by: 'email' };
    return is('anyId') ? { by: 'metadata', key: asKey(name) } : { by: 'name' };
  };
  return { column, match: options.match ?? evidentMatch(), isHeading: false };
}
