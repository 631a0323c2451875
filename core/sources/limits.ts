import { formatCount, plural } from '../platform/counts.js';
import { Refusal } from '../platform/errors.js';

export const LIMITS = { rows: 5e6, columns: 1_000, rowCharacters: 1e6, workbookCells: 10e6 };

export const TEXT_LIMIT = { megabytes: 2_000, remedy: 'Split it up.' };
/** Workbooks alone are held in memory whole. */
export const WORKBOOK_LIMIT = {
  megabytes: 100,
  remedy: 'Save the sheet as CSV, which is streamed.',
};
export type SizeLimit = typeof TEXT_LIMIT;

export function checkSize(bytes: number, { megabytes, remedy }: SizeLimit, subject: string): void {
  if (bytes <= megabytes * 1e6) return;
  throw new Refusal(`${subject} over ${formatCount(megabytes)} MB. ${remedy}`);
}

export function checkColumnCount(count: number): void {
  if (count <= LIMITS.columns) return;
  throw new Refusal(`The source has over ${plural(LIMITS.columns, 'column')}. Leave some out.`);
}

export function checkRowLength(length: number, line: number, hint: string): void {
  if (length <= LIMITS.rowCharacters) return;
  const limit = plural(LIMITS.rowCharacters, 'character');
  throw new Refusal(`The row at line ${line} is over ${limit} long. ${hint}`);
}

export function checkCellCount(count: number): void {
  if (count <= LIMITS.workbookCells) return;
  const hint = `Look for a stray value far from the table. ${WORKBOOK_LIMIT.remedy}`;
  throw new Refusal(`The workbook spans over ${plural(LIMITS.workbookCells, 'cell')}. ${hint}`);
}
