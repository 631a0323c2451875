import pg from 'pg';

export type Database = pg.Pool;
export type DatabaseOptions = pg.PoolConfig;
export type Transaction = pg.PoolClient;
export type Queryable = Database | Transaction;

/** Sums of money arrive as `int8`. One that a number cannot hold exactly is an error, not rounded. */
function parseSafeInteger(text: string): number {
  const value = Number(text);
  if (!Number.isSafeInteger(value)) throw new RangeError(`${text} is too large to handle exactly`);
  return value;
}

const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, parseSafeInteger);

/**
 * Queries name their schema and keep no session state (no `SET`, prepared statements or session
 * locks), so that a transaction pooler can sit in between.
 */
export function openDatabase(url: string, options: DatabaseOptions = {}): Database {
  const pool = new pg.Pool({
    connectionString: url,
    application_name: 'billonce',
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    // The system's own wait, before it looks for a server that has vanished, is two hours.
    keepAliveInitialDelayMillis: 10_000,
    types,
    ...options,
  });
  // A connection that dies is dropped, and its next query reports it. Unheard, it ends the process.
  pool.on('error', () => undefined);
  pool.on('connect', (client) => client.on('error', () => undefined));
  return pool;
}

export async function inTransaction<Result>(
  database: Database,
  work: (transaction: Transaction) => Promise<Result>,
): Promise<Result> {
  const transaction = await database.connect();
  try {
    await transaction.query('BEGIN');
    const result = await work(transaction);
    await transaction.query('COMMIT');
    transaction.release();
    return result;
  } catch (error) {
    // Closing the connection rolls back, and works even when the connection is what failed.
    transaction.release(true);
    throw error;
  }
}
