/** A value that its source holds as a number, so that its point is surely a decimal point. */
export class NumberCell {
  constructor(readonly text: string) {}
}

export type Cell = string | NumberCell;

export interface TableRow {
  line: number;
  cells: Cell[];
  /** Why the row could not be split into cells, if so. */
  fault?: string;
}

/** Every kind of source is turned into these, so that one checker serves them all. */
export interface TableBatch {
  /** The same array from batch to batch, until records bring a new key. That is added at the end. */
  header: readonly string[];
  rows: TableRow[];
  /** What stood above the header. */
  titleRows?: TableRow[];
  /** The values around a list of records, by dotted path, as far as they have been read. */
  envelope?: ReadonlyMap<string, Cell>;
  /** Of delimited text, where a stray separator shifts the cells after it. */
  separator?: string;
}

export const ROWS_PER_BATCH = 2_000;

const INVISIBLE_ENDS = /^[\u200b\u200e\u200f\u2060]+|[\u200b\u200e\u200f\u2060]$/g;

/** PostgreSQL stores neither NUL nor half a surrogate pair, and terminals act on control codes. */
export const UNPRINTABLE = /[\p{Cc}\p{Cs}]/u;

export function isPlainAscii(text: string): boolean {
  return !/[^ -~]/.test(text);
}

/** Trimmed, and with one spelling for what looks the same. */
export function cellText(cell: Cell | undefined): string {
  if (cell === undefined) return '';
  if (typeof cell !== 'string') return cell.text;
  const text = cell.trim();
  if (isPlainAscii(text)) return text;
  return text.normalize().replaceAll('\u00a0', ' ').replace(INVISIBLE_ENDS, '').trim();
}

export function textAt({ cells }: TableRow, column: number | undefined): string {
  return column === undefined ? '' : cellText(cells[column]);
}

export function filledCells({ cells }: TableRow): string[] {
  return cells.map(cellText).filter((text) => text !== '');
}

/** A column of statuses repeats a few words a million times. */
const keywordsByText = new Map<string, string>();
const MAX_KEYWORDS_KEPT = 10_000;

/** Names and keywords are compared by their letters and digits alone. */
export function keyword(text: string): string {
  const known = keywordsByText.get(text);
  if (known !== undefined) return known;
  const word = text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
  if (text.length < 50 && keywordsByText.size < MAX_KEYWORDS_KEPT) keywordsByText.set(text, word);
  return word;
}

export function keywords(commaSeparated: string): Set<string> {
  return new Set(commaSeparated.split(',').map(keyword));
}

/** `AmountPaid` and `amount_paid` both give `amount paid`. */
export function spaced(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/(?<=\p{Ll})(?=\p{Lu})|[^\p{L}\p{N}]+/gu, ' ')
    .trim()
    .toLowerCase();
}

/** Finds any of these patterns as whole words of `spaced` text. A `*` stands for any letters. */
export function mentioning(commaSeparated: string): RegExp {
  const patterns = commaSeparated.replaceAll('*', '\\w*').split(/,\s*/);
  return new RegExp(`\\b(?:${patterns.join('|')})\\b`);
}

/** A user's text inside a message: short, and with nothing that a terminal would act on. */
export function quoted(text: string): string {
  const short = text.length > 60 ? `${text.slice(0, 60)}…` : text;
  return JSON.stringify(short).replace(/[\p{Cc}\p{Bidi_Control}]/gu, '\ufffd');
}

/** What is wrong with one row, returned in place of the value that was wanted. */
export class Flaw {
  constructor(readonly cause: string) {}
}
