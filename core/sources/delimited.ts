import Papa from 'papaparse';
import { Refusal } from '../platform/errors.js';
import { findHeader, missingHeader } from './header.js';
import { checkRowLength } from './limits.js';
import type { TableBatch, TableRow } from './table.js';
import type { ReadOptions } from './types.js';

const SEPARATORS = [',', ';', '\t', '|'];
const STRAY_QUOTE = 'a quote is out of place; inside a quoted value, write it twice';

/** The rule that psql, mysql and sqlite3 draw beside a header, such as `-----+-----`. */
const DRAWN_RULE = /^[ +|┌├]*[-─]+[ +|┬┼]+[-─][-─ +|┬┼┐┤]*$/m;

type Unread = { rest: string; line: number };

/** CSV and its kin. The separator is the one under which the file has a header. */
export async function* readDelimited(
  chunks: AsyncIterable<string>,
  options: ReadOptions,
): AsyncGenerator<TableBatch> {
  let separator: string | undefined;
  let header: string[] | undefined;
  let unread: Unread = { rest: '', line: 1 };
  for await (const chunk of withPlainLineEnds(chunks)) {
    separator ??= chooseSeparator(chunk, options);
    const { rows, ...next } = splitRows(unread.rest + chunk, separator, unread.line);
    unread = next;
    checkRowLength(unread.rest.length, unread.line, 'Is a closing quote missing?');
    const found = header ? undefined : findHeader(rows, options);
    header ??= found?.header ?? [];
    yield { header, rows, ...found, separator };
  }
  if (unread.rest) throw new Refusal(`Line ${unread.line} opens a quote that is never closed.`);
}

/** Every line ends in `\n`, the last too. A chunk waits for the next, which may end its `\r\n`. */
async function* withPlainLineEnds(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let previous = '';
  for await (const chunk of chunks) {
    if (previous) yield previous.replace(/\r\n?/g, '\n');
    previous = previous.endsWith('\r') ? chunk.replace(/^\n/, '') : chunk;
  }
  yield `${previous}\n`.replace(/\r\n?/g, '\n');
}

function chooseSeparator(text: string, options: ReadOptions): string {
  const tables = SEPARATORS.map((separator) => splitRows(text, separator, 1).rows);
  const separator = SEPARATORS[tables.findIndex((rows) => findHeader(rows, options))];
  if ((separator ?? '|') === '|' && DRAWN_RULE.test(text)) {
    throw new Refusal(
      'The source is a table that a database client drew for the screen. ' +
        'Export it with psql --csv, mysql --batch or sqlite3 -csv -header.',
    );
  }
  if (separator) return separator;
  if (!/^\s*[[{]/.test(text)) throw missingHeader(tables, options, text.trim() === '');
  throw new Refusal('The source looks like JSON. Give --format json or --format jsonl.');
}

/** The whole rows of `text`, and the start of a row that a later chunk ends, with its line. */
function splitRows(text: string, delimiter: string, line: number): Unread & { rows: TableRow[] } {
  const hasQuotes = text.includes('"');
  const mayNeedCleaning = [' "', 'NULL', '\\N'].some((mark) => text.includes(mark));
  const rows: TableRow[] = [];
  const step = ({ data, errors }: Papa.ParseStepResult<string[]>): void => {
    const fault = errors.length > 0 ? STRAY_QUOTE : undefined;
    rows.push({ line: line++, cells: mayNeedCleaning ? data.map(cellOf) : data, fault });
    if (!hasQuotes) return;
    for (const cell of data) if (cell.includes('\n')) line += cell.split('\n').length - 1;
  };
  Papa.parse(text, { delimiter, newline: '\n', step });
  const restLine = rows.pop()?.line ?? line;
  let end = text.length;
  for (; line > restLine; line--) end = end > 0 ? text.lastIndexOf('\n', end - 1) : -1;
  // The parser outlives this call, and rows that it could still reach would be slow to collect.
  return { rows: rows.splice(0), rest: text.slice(end + 1), line };
}

function cellOf(text: string): string {
  // Database clients write these for no value.
  if (text === 'NULL' || text === '\\N') return '';
  // The parser takes a quote for text when a space stands before it.
  return /^ +"([^"]*)" *$/.exec(text)?.[1] ?? text;
}
