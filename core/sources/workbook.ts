import { buffer } from 'node:stream/consumers';
import readXlsx from 'read-excel-file/node';
import { Refusal, messageOf } from '../platform/errors.js';
import { findHeader, missingHeader } from './header.js';
import { toCell } from './records.js';
import { NumberCell, ROWS_PER_BATCH, keyword, quoted } from './table.js';
import type { TableBatch, TableRow } from './table.js';
import type { ReadOptions } from './types.js';
import { vetArchive } from './workbook-archive.js';

type Sheet = { name: string; rows: TableRow[] };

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
  if (tables.length > 1) {
    throw new Refusal(`The sheets ${namesOf(tables)} each hold bills. Choose one with --sheet.`);
  }
  const grids = sheets.map(({ rows }) => rows);
  if (!tables[0]) throw missingHeader(grids, options, grids.flat().length === 0);
  const { header, titleRows, rows } = tables[0];
  do yield { header, titleRows, rows: rows.splice(0, ROWS_PER_BATCH) };
  while (rows.length > 0);
}

function namesOf(sheets: Sheet[]): string {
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
    const parseNumber = (text: string): NumberCell => new NumberCell(text);
    const sheets = await readXlsx(await vetArchive(archive), { parseNumber });
    // A chart sheet comes with no data.
    const grids = sheets.filter(({ data }) => Array.isArray(data));
    return grids.map(({ sheet, data }, index) => ({
      name: sheet || `Sheet ${index + 1}`,
      rows: data.map((values, row) => ({ line: row + 1, cells: values.map(toCell) })),
    }));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const advice = 'Save it again as .xlsx with no password, or give its real --format.';
    throw new Refusal(`Cannot read the file as a workbook: ${quoted(messageOf(error))}. ${advice}`);
  }
}
