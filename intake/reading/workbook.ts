import { buffer } from 'node:stream/consumers';
import readXlsx from 'read-excel-file/node';
import yauzl from 'yauzl';
import { messageOf, Refusal } from '../../platform/errors.js';
import { findHeader, missingHeader } from './header.js';
import { counted, LIMITS, megabytes } from './limits.js';
import { toCell } from './records.js';
import {
  keyword,
  NumberCell,
  quoted,
  ROWS_PER_BATCH,
  type TableBatch,
  type TableRow,
} from './table.js';
import type { ReadOptions } from './types.js';

export const WORKBOOK_LIMIT = {
  bytes: LIMITS.workbookBytes,
  remedy: 'Save the sheet as CSV, which is read as a stream.',
};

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
    await checkUnpackedSize(archive);
    const sheets = await readXlsx(archive, { parseNumber: (text) => new NumberCell(text) });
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

/** The reader holds all of the XML, and a full grid out to each sheet's farthest cell. */
async function checkUnpackedSize(archive: Buffer): Promise<void> {
  const zip = await yauzl.fromBufferPromise(archive);
  let byteCount = 0;
  let cellCount = 0;
  for await (const entry of zip.eachEntry()) {
    if (!/\.(xml|rels)$/i.test(entry.fileName)) continue;
    byteCount += entry.uncompressedSize;
    if (byteCount > LIMITS.workbookBytes) {
      const limit = megabytes(LIMITS.workbookBytes);
      throw new Refusal(`The workbook unpacks to over ${limit}. ${WORKBOOK_LIMIT.remedy}`);
    }
    // Unpacking fails as soon as an entry turns out larger than it claims.
    cellCount += await gridSize(await zip.openReadStreamPromise(entry));
    if (cellCount > LIMITS.workbookCells) {
      throw new Refusal(
        `The workbook spans over ${counted(LIMITS.workbookCells, 'cell')}. ` +
          `Look for a stray value far from the table. ${WORKBOOK_LIMIT.remedy}`,
      );
    }
  }
}

/** A row, or a cell that is not self-closing and so may hold a value. */
const POSITION = /<(?:\w+:)?(?:c|row) [^<>]*?\br=["']([A-Z]*)(\d+)["'][^<>]*?(\/?)>/g;

async function gridSize(xml: AsyncIterable<Buffer>): Promise<number> {
  let width = 1;
  let height = 0;
  let tail = '';
  for await (const chunk of xml) {
    const text = tail + chunk.toString('latin1');
    for (const [, letters = '', row, selfClosing] of text.matchAll(POSITION)) {
      height = Math.max(height, Number(row));
      if (!selfClosing) width = Math.max(width, columnNumber(letters));
    }
    tail = text.slice(-500);
  }
  return width * height;
}

function columnNumber(letters: string): number {
  return Array.from(letters).reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);
}
