import { extname } from 'node:path';
import { Refusal } from '../platform/errors.js';
import { decodeText, readBytes } from './bytes.js';
import { readDelimited } from './delimited.js';
import { readJson } from './json.js';
import { TEXT_LIMIT, WORKBOOK_LIMIT } from './limits.js';
import { readRecords } from './records.js';
import { readQuery } from './sql.js';
import type { TableBatch } from './table.js';
import { FILE_FORMATS, type FileFormat, type ReadOptions, type Source } from './types.js';

export async function* openTable(source: Source, options: ReadOptions): AsyncIterable<TableBatch> {
  yield* await readerOf(source, options);
}

async function readerOf(source: Source, options: ReadOptions): Promise<AsyncIterable<TableBatch>> {
  if (source.kind === 'sql') return readQuery(source.url, source.query);
  if (source.kind === 'rows') return readRecords(source.rows);

  const path = source.kind === 'file' ? source.path : undefined;
  const format = options.format ?? formatOf(path ?? '');
  if (format === 'xlsx') {
    // Its libraries are slow to load, and most sources need none of them.
    const { readWorkbook } = await import('./workbook.js');
    return readWorkbook(readBytes(path, WORKBOOK_LIMIT), options);
  }
  const text = decodeText(readBytes(path, TEXT_LIMIT), options.encoding);
  if (format === 'json' || format === 'jsonl') return readJson(text, format);
  return readDelimited(text, options);
}

function formatOf(path: string): FileFormat {
  const extension = extname(path).slice(1).toLowerCase();
  if (['xls', 'xlsb', 'ods', 'numbers', 'pdf', 'zip', 'gz'].includes(extension)) {
    throw new Refusal(`A .${extension} file cannot be read. Save the table as .xlsx or .csv.`);
  }
  if (extension === 'ndjson') return 'jsonl';
  if (extension === 'xlsm') return 'xlsx';
  return FILE_FORMATS.find((format) => format === extension) ?? 'csv';
}
