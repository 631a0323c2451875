import { isCustomerId, isEmail } from './customer-column.js';
import type { Layout } from './layout.js';
import { Flaw, type TableRow, cellText, filledCells, textAt } from './table.js';
import { takeAmountApart } from './written-amount.js';

export function isBlank(row: TableRow): boolean {
  return row.cells.every((cell) => cellText(cell) === '');
}

/** As where two exports were joined, or a report repeats its header on each page. */
export function repeatsHeader(row: TableRow, { header, amount }: Layout): boolean {
  return (
    textAt(row, amount.column) === header[amount.column] &&
    header.every((name, column) => textAt(row, column) === name)
  );
}

export function lacksInvoice(row: TableRow, { amount, optional }: Layout): boolean {
  return textAt(row, amount.column) === '' && textAt(row, optional.reference) === '';
}

/** A remark such as "Printed on Friday": one cell, in which no bill could be hiding. */
export function isRemark(row: TableRow, layout: Layout): boolean {
  if (!lacksInvoice(row, layout)) return false;
  const { customer } = layout;
  const [text = '', other] = filledCells(row);
  if (other !== undefined || /cus_|@/.test(text)) return false;
  const isStrict = customer.match.by === 'id' || customer.match.by === 'email';
  return isStrict || textAt(row, customer.column) === '';
}

/** Sorting a sheet with its header leaves bills above it, where they would pass for titles. */
export function looksLikeBill(row: TableRow, { header, customer, amount }: Layout): boolean {
  if (takeAmountApart(row.cells[amount.column]) instanceof Flaw) return false;
  const text = textAt(row, customer.column);
  if (customer.match.by === 'id') return isCustomerId(text);
  if (customer.match.by === 'email') return isEmail(text);
  return text !== '' && !text.endsWith(':') && filledCells(row).length * 2 > header.length;
}

/** An unquoted `1,250.00` splits in two and reads as 1, and a file cut short ends in half a number. */
export function widthFlaw(row: TableRow, layout: Layout): Flaw | undefined {
  const { header, amount } = layout;
  const width = row.cells.length;
  const namedWidth = header.findLastIndex(Boolean) + 1;
  if (width === namedWidth) return undefined;
  const counts = `the row has ${width} values and the header ${namedWidth}`;
  if (width > namedWidth) {
    const hasExtra = row.cells.slice(namedWidth).some((cell) => cellText(cell) !== '');
    const maySplitAmount = /^\d/.test(textAt(row, amount.column + 1));
    if (!hasExtra && (width === header.length || !maySplitAmount)) return undefined;
    return new Flaw(`${counts}; put quotes around a value that holds the separator`);
  }
  // A missing status is asked about, but a missing payment would pass for none.
  const paid = layout.rules.filter(({ kind }) => kind === 'paid').map(({ column }) => column);
  const needed = [amount.column + 1, layout.optional.currency ?? 0, ...amount.subtract, ...paid];
  return width > Math.max(...needed) ? undefined : new Flaw(`${counts}; is it cut short?`);
}
