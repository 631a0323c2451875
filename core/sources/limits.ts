import { Refusal } from '../platform/errors.js';

const MEGABYTE = 1_000_000;

export const LIMITS = {
  rows: 5_000_000,
  columns: 1_000,
  fileBytes: 2_000 * MEGABYTE,
  /** Of one row of delimited text, or one JSON record. */
  rowCharacters: 1_000_000,
  /** Workbooks alone are held in memory whole. */
  workbookBytes: 100 * MEGABYTE,
  workbookCells: 10_000_000,
};

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export function megabytes(bytes: number): string {
  return `${(bytes / MEGABYTE).toLocaleString('en')} MB`;
}

export function checkColumnCount(count: number): void {
  if (count <= LIMITS.columns) return;
  throw new Refusal(`The source has over ${counted(LIMITS.columns, 'column')}. Leave some out.`);
}

export function checkRowLength(length: number, line: number, hint: string): void {
  if (length <= LIMITS.rowCharacters) return;
  const limit = counted(LIMITS.rowCharacters, 'character');
  throw new Refusal(`The row at line ${line} is over ${limit} long. ${hint}`);
}
