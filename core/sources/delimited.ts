import Papa from 'papaparse';
import { Refusal } from '../platform/errors.js';
import { findHeader, missingHeader } from './header.js';
import { checkRowLength } from './limits.js';
import type { TableBatch, TableRow } from './table.js';
import type { ReadOptions } from './types.js';

const SEPARATORS = [',', ';', '\t', '|'];

interface Split {
  rows: TableRow[];
  /** The start of a row whose end is in a later chunk, and its line. */
  rest: string;
  nextLine: number;
}

/** CSV and its kin. The separator is the one under which the file has a header. */
export async function* readDelimited(
  chunks: AsyncIterable<string>,
  options: ReadOptions,
): AsyncGenerator<TableBatch> {
  let table: { header: string[]; separator: string } | undefined;
  let rest = '';
  let nextLine = 1;
  for await (const chunk of withFinalLineEnd(chunks)) {
    let batch: TableBatch, split: Split;
    if (table) {
      split = splitRows(rest + chunk, table.separator, nextLine);
      batch = { ...table, rows: split.rows };
    } else {
      const { separator, found, ...first } = splitFirstChunk(chunk, options);
      table = { header: found.header, separator };
      split = first;
      batch = { ...found, separator };
    }
    ({ rest, nextLine } = split);
    checkRowLength(rest.length, nextLine, 'Is a closing quote missing?');
    yield batch;
  }
  if (rest !== '') throw new Refusal(`Line ${nextLine} opens a quote that is never closed.`);
}

async function* withFinalLineEnd(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let previous: string | undefined;
  for await (const chunk of chunks) {
    if (previous !== undefined) yield previous;
    previous = chunk;
  }
  yield `${previous ?? ''}\n`;
}

function splitFirstChunk(
  text: string,
  options: ReadOptions,
): Split & { separator: string; found: TableBatch & { header: string[] } } {
  const tried: TableRow[][] = [];
  for (const separator of SEPARATORS) {
    const split = splitRows(text, separator, 1);
    const found = findHeader(split.rows, options);
    if (found) return { ...split, separator, found };
    tried.push(split.rows);
  }
  if (/^\s*[[{]/.test(text)) {
    throw new Refusal('The source looks like JSON. Give --format json or --format jsonl.');
  }
  if (text.includes('\0')) {
    throw new Refusal('The file is not UTF-8 text. Give its --encoding (utf-16le?) or --format.');
  }
  throw missingHeader(tried, options, text.trim() === '');
}

function splitRows(text: string, separator: string, firstLine: number): Split {
  const parser = new Papa.Parser({ delimiter: separator, newline: '\n' });
  const { data, errors, meta } = parser.parse(text, 0, true) as Papa.ParseResult<string[]>;
  const hasQuotes = text.includes('"');
  let nextLine = firstLine;
  const rows = data.map((values): TableRow => {
    const cells = values.map((cell) => (cell === 'NULL' || cell === '\\N' ? '' : cell));
    const line = nextLine++;
    if (!hasQuotes) return { line, cells };
    for (const cell of cells) if (cell.includes('\n')) nextLine += cell.split('\n').length - 1;
    // The parser takes a quote for text when a space stands before it.
    return { line, cells: cells.map((cell) => /^ +"([^"]*)" *$/.exec(cell)?.[1] ?? cell) };
  });
  for (const error of errors) {
    const row = rows[error.row ?? -1];
    if (row) row.fault = 'a quote is out of place; inside a quoted value, write it twice';
  }
  return { rows, rest: text.slice(meta.cursor), nextLine };
}
