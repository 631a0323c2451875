import type { Layout } from './layout.js';
import { type TableRow, textAt } from './table.js';

/** A CSV report puts it before what a spreadsheet would take for a formula. */
const FORMULA_GUARD = /^'(?=[-=+@\uff0d\uff1d\uff0b\uff20])/;

/** A row of billonce's own report, with the reference and amount that its source gave. */
export function asInItsSource(row: TableRow, layout: Layout, isDelimited: boolean): TableRow {
  if (layout.name !== 'billonce-report') return row;
  const cells = row.cells.map((cell) =>
    isDelimited && typeof cell === 'string' ? cell.replace(FORMULA_GUARD, '') : cell,
  );
  // A bill may take only a part of a credit. A plan works the part out afresh.
  const wholeAmount = layout.header.indexOf('whole_amount');
  if (textAt(row, wholeAmount) !== '') {
    cells[layout.amount.column] = cells[wholeAmount] ?? '';
  }
  return { ...row, cells };
}
