import pg from 'pg';
import Cursor from 'pg-cursor';
import { openDatabase } from '../platform/database.js';
import { Refusal, messageOf } from '../platform/errors.js';
import { columnName } from './header.js';
import { toCell } from './records.js';
import { type Cell, NumberCell, ROWS_PER_BATCH, type TableBatch } from './table.js';

const { INT2, INT4, INT8, NUMERIC, FLOAT4, FLOAT8 } = pg.types.builtins;
const NUMBER_TYPES = new Set<number>([INT2, INT4, INT8, NUMERIC, FLOAT4, FLOAT8]);

/** Every value stays the text that PostgreSQL sent. */
const getTypeParser = (type: number): ((text: string) => Cell) =>
  NUMBER_TYPES.has(type) ? (text) => new NumberCell(text) : String;
const AS_TEXT = { rowMode: 'array', types: { getTypeParser } } as const;

type Values = (Cell | null)[];

/** Streams one statement in a read-only transaction. A cursor sees one snapshot throughout. */
export async function* readQuery(url: string, query: string): AsyncGenerator<TableBatch> {
  const database = openDatabase(url, { max: 1 });
  let client: pg.PoolClient | undefined;
  try {
    client = await database.connect();
    await client.query('BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY');
    // A cursor takes a single statement, so the query cannot end the transaction and then write.
    const cursor = client.query(new Cursor<Values>(query, [], AS_TEXT));
    let header: string[] | undefined;
    let line = 0;
    for (;;) {
      const { rows, names } = await fetchRows(cursor);
      if (rows.length === 0) return;
      header ??= names.map(columnName);
      yield { header, rows: rows.map((values) => ({ line: ++line, cells: values.map(toCell) })) };
    }
  } catch (error) {
    throw new Refusal(`The query on BILLONCE_SOURCE_URL failed: ${messageOf(error)}`);
  } finally {
    // Closing the connection ends the cursor and the transaction, however far they got.
    client?.release(true);
    await database.end();
  }
}

function fetchRows(cursor: Cursor<Values>): Promise<{ rows: Values[]; names: string[] }> {
  return new Promise((resolve, reject) => {
    cursor.read(ROWS_PER_BATCH, (error, rows, result?: pg.QueryResult) => {
      if (error) reject(error);
      else resolve({ rows, names: result?.fields.map(({ name }) => name) ?? [] });
    });
  });
}
