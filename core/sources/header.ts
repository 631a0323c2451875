import { Refusal } from '../platform/errors.js';
import { CUSTOMER_NAMES, OTHER_NAMES, columnOption, readAmountName } from './column-names.js';
import { LIMITS } from './limits.js';
import { type TableRow, cellText, filledCells, keyword, quoted } from './table.js';
import type { ColumnRole, ReadOptions } from './types.js';

const MAX_TITLE_ROWS = 100;
const MAX_NAME_LENGTH = 200;

export function columnName(cell: TableRow['cells'][number]): string {
  return cellText(cell).slice(0, MAX_NAME_LENGTH);
}

export function columnsIn(header: readonly string[], names: Set<string>): number[] {
  return header.flatMap((name, column) => (names.has(keyword(name)) ? [column] : []));
}

/** The columns that an option names. An exact spelling outranks a loose one. */
export function columnsCalled(header: readonly string[], given: string): number[] {
  const exact = header.flatMap((name, column) => (name === given ? [column] : []));
  return exact.length > 0 ? exact : columnsIn(header, new Set([keyword(given)]));
}

/** Reports such as QuickBooks' put each customer on a row of its own, in an unnamed first column. */
export function isGroupedReport(header: readonly string[]): boolean {
  return (
    header[0] === '' && OTHER_NAMES.reference.some((names) => columnsIn(header, names).length > 0)
  );
}

function missingRoles(header: readonly string[], { columns }: ReadOptions): ColumnRole[] {
  const hasCustomer = columns?.customer
    ? columnsCalled(header, columns.customer).length > 0
    : Object.values(CUSTOMER_NAMES).some((names) => columnsIn(header, names).length > 0) ||
      isGroupedReport(header);
  const hasAmount = columns?.amount
    ? columnsCalled(header, columns.amount).length > 0
    : header.some((name) => readAmountName(name).isKnown);
  return [...(hasCustomer ? [] : ['customer' as const]), ...(hasAmount ? [] : ['amount' as const])];
}

function namesOf({ cells }: TableRow): string[] {
  return cells.slice(0, LIMITS.columns + 1).map(columnName);
}

/** The header is the first row that names both a customer and an amount. */
export function findHeader(
  rows: TableRow[],
  options: ReadOptions,
): { header: string[]; rows: TableRow[]; titleRows: TableRow[] } | undefined {
  for (const [index, row] of rows.slice(0, MAX_TITLE_ROWS + 1).entries()) {
    const header = namesOf(row);
    if (missingRoles(header, options).length > 0) continue;
    return { header, rows: rows.slice(index + 1), titleRows: rows.slice(0, index) };
  }
  return undefined;
}

/** Blames the row that comes closest to a header, among all the tables that were tried. */
export function missingHeader(
  tables: TableRow[][],
  options: ReadOptions,
  isEmpty: boolean,
): Refusal {
  if (isEmpty) return new Refusal('The source is empty.');
  const [closest] = tables
    .flatMap((rows) => rows.slice(0, MAX_TITLE_ROWS + 1))
    .map((row) => ({ row, missing: missingRoles(namesOf(row), options).length }))
    .sort((a, b) => a.missing - b.missing || filledCells(b.row).length - filledCells(a.row).length);
  if (!closest) return new Refusal('The first line is too long for a header, or opens a quote.');
  const header = namesOf(closest.row);
  return missingColumn(missingRoles(header, options)[0] ?? 'customer', header, options);
}

export function missingColumn(
  role: ColumnRole,
  header: readonly string[],
  options: ReadOptions,
): Refusal {
  const given = options.columns?.[role];
  const wanted = given ? `column called ${quoted(given)}` : `${role} column`;
  const names = header.filter(Boolean).slice(0, 30).map(quoted).join(', ');
  return new Refusal(
    `There is no ${wanted} among ${names || 'the columns'}. Start the table with a header such as ` +
      `customer,amount,currency, or name the column with ${columnOption(role)}.`,
  );
}
