import { Refusal } from '../platform/errors.js';
import { amountColumnsIn, columnOption, columnsCalled, columnsIn } from './column-names.js';
import { describeSource, layoutsFitting } from './known-layouts.js';
import { LIMITS } from './limits.js';
import { type TableRow, cellText, filledCells, quoted } from './table.js';
import type { ColumnRole, ReadOptions } from './types.js';
import { AMOUNT_NAMES, CUSTOMER_NAMES, OTHER_NAMES } from './vocabulary.js';

const MAX_TITLE_ROWS = 100;
const MAX_NAME_LENGTH = 200;

export function columnName(cell: TableRow['cells'][number]): string {
  return cellText(cell).slice(0, MAX_NAME_LENGTH);
}

/** Some reports put each customer on a row of its own, in an unnamed first column. */
export function isGroupedReport(header: readonly string[]): boolean {
  return (
    header[0] === '' && OTHER_NAMES.reference.some((names) => columnsIn(header, names).length > 0)
  );
}

function missingRoles(header: readonly string[], options: ReadOptions): ColumnRole[] {
  const { name, description } = describeSource(header, options);
  // A source that cannot be billed is better refused for its reason than for a missing column.
  if (description.refuse && name !== undefined && layoutsFitting(header).includes(name)) return [];
  const general = {
    customer:
      Object.values(CUSTOMER_NAMES).some((names) => columnsIn(header, names).length > 0) ||
      isGroupedReport(header),
    amount: Object.values(AMOUNT_NAMES).some((names) => amountColumnsIn(header, names).length > 0),
  };
  return (['customer', 'amount'] as const).filter((role) => {
    const given = [description.columns?.[role] ?? []].flat();
    if (given.some((text) => columnsCalled(header, text).length > 0)) return false;
    return options.columns?.[role] !== undefined || !general[role];
  });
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
  const [role = 'customer'] = missingRoles(header, options);
  return missingColumn(role, header, describeSource(header, options).description.columns?.[role]);
}

export function missingColumn(
  role: ColumnRole,
  header: readonly string[],
  spellings: string | string[] = [],
): Refusal {
  const [given] = [spellings].flat();
  const wanted = given ? `column called ${quoted(given)}` : `${role} column`;
  const names = header.filter(Boolean).slice(0, 30).map(quoted).join(', ');
  return new Refusal(
    `There is no ${wanted} among ${names || 'the columns'}. Start the table with a header such as ` +
      `customer,amount,currency, or name the column with ${columnOption(role)}.`,
  );
}
