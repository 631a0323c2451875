// Reads a source with no service running, for the command line.
import { openTable } from '../sources/open-table.js';
import { readRows } from '../sources/read-rows.js';
import { keyword, textAt } from '../sources/table.js';
import type { ReadOptions, ReadSummary, Source, SourceRow } from '../sources/types.js';

/** Reads to the end, where the source's open questions are thrown. */
export async function scanSource(
  source: Source,
  options: ReadOptions,
  visit?: (row: SourceRow) => void,
): Promise<ReadSummary> {
  const reading = readRows(source, options);
  for await (const batch of reading.batches) if (visit) batch.forEach(visit);
  return reading.summary();
}

/** The text of some columns, by line. A column that the source lacks is empty. */
export async function readColumns(
  source: Source,
  options: ReadOptions,
  names: string[],
): Promise<Map<number, string[]>> {
  const lines = new Map<number, string[]>();
  for await (const { header, rows } of openTable(source, options)) {
    const columns = names.map((name) => header.map(keyword).indexOf(keyword(name)));
    for (const row of rows) {
      const texts = columns.map((column) => textAt(row, column));
      if (texts.some(Boolean)) lines.set(row.line, texts);
    }
  }
  return lines;
}
