import pg from 'pg';
import {
  type Transports,
  isTransportRefused,
  transportsFor,
  withoutTlsParameters,
} from './database-tls.js';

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

type OnConnect = Parameters<pg.Pool['connect']>[0];

/** Chooses between TLS and none as libpq does. The driver alone never tries a second way. */
class NegotiatingPool extends pg.Pool {
  readonly #url: string;
  #transports: Transports | undefined;

  constructor(url: string, options: DatabaseOptions) {
    super({ ...options, connectionString: withoutTlsParameters(url) });
    this.#url = url;
  }

  override connect(): Promise<pg.PoolClient>;
  override connect(callback: OnConnect): void;
  override connect(callback?: OnConnect): Promise<pg.PoolClient> | undefined {
    const connecting = this.#negotiate();
    if (callback === undefined) return connecting;
    connecting.then(
      (client) => callback(undefined, client, (error?: Error) => client.release(error)),
      (error: unknown) => callback(error as Error, undefined, () => undefined),
    );
    return undefined;
  }

  async #negotiate(): Promise<pg.PoolClient> {
    const [first, second] = (this.#transports ??= transportsFor(this.#url));
    try {
      this.options.ssl = first;
      return await super.connect();
    } catch (error) {
      if (second === undefined || !isTransportRefused(error)) throw error;
      // Later connections start with the way that was not refused.
      this.#transports = [second, first];
      this.options.ssl = second;
      return super.connect();
    }
  }
}

/**
 * Queries name their schema and keep no session state (no `SET`, prepared statements or session
 * locks), so that a transaction pooler can sit in between.
 */
export function openDatabase(url: string, options: DatabaseOptions = {}): Database {
  const pool = new NegotiatingPool(url, {
    application_name: 'billonce',
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    // The system's own wait, before it looks for a server that has vanished, is two hours.
    keepAliveInitialDelayMillis: 10_000,
    types,
    ...options,
  });
  // An `error` event with no listener would end the process. The next query reports the failure.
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

let cursorsOpened = 0;

/** A query's rows in pages, through a cursor, so that memory stays flat however many there are. */
export async function* pagesOf<Row extends pg.QueryResultRow>(
  transaction: Transaction,
  query: string,
  values: unknown[],
  pageSize: number,
): AsyncGenerator<Row[]> {
  const cursor = `pages_${++cursorsOpened}`;
  await transaction.query(`DECLARE ${cursor} NO SCROLL CURSOR FOR ${query}`, values);
  for (;;) {
    const { rows } = await transaction.query<Row>(`FETCH ${pageSize} FROM ${cursor}`);
    if (rows.length === 0) break;
    yield rows;
  }
  await transaction.query(`CLOSE ${cursor}`);
}
