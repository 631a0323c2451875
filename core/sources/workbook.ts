import { buffer } from 'node:stream/consumers';
import readXlsx from 'read-excel-file/node';
import { Refusal, messageOf } from '../platform/errors.js';
import { findHeader, missingHeader } from './header.js';
import { toCell } from './records.js';
import {
  NumberCell,
  ROWS_PER_BATCH,
  type TableBatch,
  type TableRow,
  keyword,
  quoted,
} from './table.js';
import type { ReadOptions } from './types.js';
import { vetArchive } from './workbook-archive.js';

interface Sheet {
  name: string;
  rows: TableRow[];
}

/** The sheet that is asked for, or else the only one that has a header. */
export async function* readWorkbook(
  bytes: AsyncIterable<Buffer>,
  options: ReadOptions,
): AsyncGenerator<TableBatch> {
  const all = await readSheets(await buffer(bytes));
  const sheets = options.sheet === undefined ? all : [sheetCalled(options.sheet, all)];
  const tables = sheets.flatMap(({ name, rows }) => {
    const found = findHeader(rows, options);
    return found ? [{ name, ...found }] : [];
  });
  const [table, rival] = tables;
  if (!table) {
    const grids = sheets.map(({ rows }) => rows);
    throw missingHeader(
      grids,
      options,
      grids.every((rows) => rows.length === 0),
    );
  }
  if (rival) {
    throw new Refusal(`The sheets ${namesOf(tables)} each hold bills. Choose one with --sheet.`);
  }
  const { header, titleRows, rows } = table;
  do yield { header, titleRows, rows: rows.splice(0, ROWS_PER_BATCH) };
  while (rows.length > 0);
}

function namesOf(sheets: { name: string }[]): string {
  return sheets.map(({ name }) => quoted(name)).join(', ');
}

function sheetCalled(wanted: string, sheets: Sheet[]): Sheet {
  const sheet =
    sheets.find(({ name }) => name === wanted) ??
    sheets.find(({ name }) => keyword(name) === keyword(wanted));
  if (sheet) return sheet;
  throw new Refusal(`There is no sheet ${quoted(wanted)}. Give --sheet one of ${namesOf(sheets)}.`);
}

async function readSheets(archive: Buffer): Promise<Sheet[]> {
  try {
    const sheets = await readXlsx(await vetArchive(archive), {
      parseNumber: (text) => new NumberCell(text),
    });
    return sheets.map(({ sheet, data }) => ({
      name: sheet,
      rows: data.map((values, index) => ({ line: index + 1, cells: values.map(toCell) })),
    }));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(
      `The file cannot be read as a workbook (${quoted(messageOf(error))}). ` +
        'Save it again as .xlsx with no password, or give its real --format.',
    );
  }
}
