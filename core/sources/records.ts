import { metadataKey } from './column-names.js';
import { columnName } from './header.js';
import { checkColumnCount } from './limits.js';
import {
  type Cell,
  NumberCell,
  ROWS_PER_BATCH,
  type TableBatch,
  type TableRow,
  quoted,
} from './table.js';

/** An application's objects may refer to each other, so flattening has to stop somewhere. */
const MAX_DEPTH = 4;

function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  return !(Array.isArray(value) || value instanceof NumberCell || value instanceof Date);
}

export function toCell(value: unknown): Cell {
  if (typeof value === 'string' || value instanceof NumberCell) return value;
  if (typeof value === 'number' || typeof value === 'bigint') return new NumberCell(String(value));
  if (typeof value === 'boolean') return String(value);
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? '#VALUE!' : value.toISOString();
  if (Array.isArray(value) && value.length === 0) return '';
  // A list or an object is no value, and is refused wherever one is needed.
  return value === null || value === undefined ? '' : '#VALUE!';
}

/** Visits each value with its dotted path, such as `invoice.customer.email`. */
export function flatten(
  record: object,
  visit: (path: string, cell: Cell) => void,
  prefix = '',
  depth = 1,
): void {
  for (const [key, value] of Object.entries(record)) {
    if (isPlainRecord(value) && depth < MAX_DEPTH) {
      flatten(value, visit, `${columnName(prefix + key)}.`, depth + 1);
    } else visit(prefix + key, toCell(exactNumber(value) ?? value));
  }
}

/** Lays records out as rows. Its header grows as they bring new keys. */
export class RecordTable {
  private header: readonly string[] = [];
  private readonly columnsByKey = new Map<string, number>();
  private readonly columnsByName = new Map<string, number>();
  private rows: TableRow[] = [];

  get rowCount(): number {
    return this.rows.length;
  }

  add(line: number, record: unknown): void {
    const row: TableRow = { line, cells: [] };
    this.rows.push(row);
    if (!isRecord(record)) {
      row.fault = 'this is not a record with a customer and an amount';
      return;
    }
    flatten(record, (path, cell) => {
      const column = this.columnOf(path);
      if (row.cells[column] !== undefined) row.fault = `the key ${quoted(path)} appears twice`;
      row.cells[column] = cell;
    });
  }

  takeBatch(): TableBatch {
    const batch = { header: this.header, rows: this.rows };
    this.rows = [];
    return batch;
  }

  private columnOf(key: string): number {
    let column = this.columnsByKey.get(key);
    if (column !== undefined) return column;
    checkColumnCount(this.columnsByKey.size + 1);
    const name = columnName(key);
    const sameness = metadataKey(name) === undefined ? name.toLowerCase() : name;
    column = this.columnsByName.get(sameness) ?? this.header.length;
    if (column === this.header.length) this.header = [...this.header, name];
    this.columnsByName.set(sameness, column);
    this.columnsByKey.set(key, column);
    return column;
  }
}

function isPlainRecord(value: unknown): value is object {
  if (!isRecord(value)) return false;
  return [Object.prototype, null].includes(Object.getPrototypeOf(value) as object | null);
}

/** The decimal classes of ORMs and of decimal.js all give their digits through `toFixed()`. */
function exactNumber(value: unknown): NumberCell | undefined {
  if (!isRecord(value) || typeof value.toFixed !== 'function') return undefined;
  return new NumberCell((value as { toFixed(): string }).toFixed());
}

export async function* readRecords(
  records: Iterable<unknown> | AsyncIterable<unknown>,
): AsyncGenerator<TableBatch> {
  const table = new RecordTable();
  let place = 0;
  for await (const record of records) {
    table.add(++place, record);
    if (table.rowCount === ROWS_PER_BATCH) yield table.takeBatch();
  }
  if (table.rowCount > 0) yield table.takeBatch();
}
