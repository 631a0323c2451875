import { metadataKey } from './column-names.js';
import { columnName } from './header.js';
import { checkColumnCount } from './limits.js';
import { NumberCell, ROWS_PER_BATCH, quoted } from './table.js';
import type { Cell, TableBatch, TableRow } from './table.js';

/** An application's objects may refer to each other, so flattening has to stop somewhere. */
export const MAX_DEPTH = 5;

export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  return !(Array.isArray(value) || value instanceof NumberCell || value instanceof Date);
}

export function toCell(value: unknown): Cell {
  if (typeof value === 'string' || value instanceof NumberCell) return value;
  if (typeof value === 'number' || typeof value === 'bigint') return new NumberCell(String(value));
  if (typeof value === 'boolean') return String(value);
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? '#VALUE!' : value.toISOString();
  if (value === null || value === undefined || (Array.isArray(value) && !value.length)) return '';
  // The decimal classes of ORMs and of decimal.js all give their digits through `toFixed()`.
  const decimal = value as { toFixed?: () => string };
  return typeof decimal.toFixed === 'function' ? new NumberCell(decimal.toFixed()) : '#VALUE!';
}

/** Visits each value with its dotted path, such as `invoice.customer.email`. */
export function flatten(record: object, visit: (path: string, cell: Cell) => void): void {
  const walk = (fields: object, prefix: string, depth: number): void => {
    for (const [key, value] of Object.entries(fields)) {
      const prototype: unknown = isRecord(value) && Object.getPrototypeOf(value);
      if (depth < MAX_DEPTH && (prototype === Object.prototype || prototype === null)) {
        walk(value as object, `${columnName(prefix + key)}.`, depth + 1);
      } else visit(prefix + key, toCell(value));
    }
  };
  walk(record, '', 1);
}

/** Lays records out as rows. Its header grows as they bring new keys. */
export class RecordTable {
  readonly rows: TableRow[] = [];
  private header: readonly string[] = [];
  private readonly columnsByKey = new Map<string, number>();
  private readonly columnsByName = new Map<string, number>();

  add(line: number, record: unknown): void {
    const row: TableRow = { line, cells: [] };
    this.rows.push(row);
    if (isRecord(record)) {
      flatten(record, (path, cell) => {
        const column = this.columnsByKey.get(path) ?? this.addKey(path);
        if (row.cells[column] !== undefined) row.fault = `the key ${quoted(path)} appears twice`;
        row.cells[column] = cell;
      });
    } else row.fault = 'this is not a record with a customer and an amount';
  }

  takeBatch(): TableBatch {
    return { header: this.header, rows: this.rows.splice(0) };
  }

  private addKey(key: string): number {
    checkColumnCount(this.columnsByKey.size + 1);
    const name = columnName(key);
    const sameness = metadataKey(name) === undefined ? name.toLowerCase() : name;
    const column = this.columnsByName.get(sameness) ?? this.header.length;
    if (column === this.header.length) this.header = [...this.header, name];
    this.columnsByName.set(sameness, column);
    this.columnsByKey.set(key, column);
    return column;
  }
}

export async function* readRecords(
  records: Iterable<unknown> | AsyncIterable<unknown>,
): AsyncGenerator<TableBatch> {
  const table = new RecordTable();
  let place = 0;
  for await (const record of records) {
    table.add(++place, record);
    if (table.rows.length === ROWS_PER_BATCH) yield table.takeBatch();
  }
  if (table.rows.length > 0) yield table.takeBatch();
}
