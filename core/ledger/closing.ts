import type { Reason } from '../domain/reasons.js';
import type { Queryable, Transaction } from '../platform/database.js';
import type { Run } from './runs.js';
import { TRANSITIONS } from './transitions.js';

const CHUNK = 10_000;

export interface Closure {
  key: string;
  status: 'failed' | 'cancelled' | 'skipped';
  reason: Reason;
}

/** Stops collecting bills that this transaction has locked. */
export async function closeBills(transaction: Transaction, closures: Closure[]): Promise<void> {
  if (closures.length === 0) return;
  await transaction.query(TRANSITIONS.close, [
    closures.map(({ key }) => key),
    closures.map(({ status }) => status),
    closures.map(({ reason }) => JSON.stringify(reason)),
  ]);
}

/**
 * Stops collecting the next chunk of bills, after a cancel or the end of the window. Gives the
 * position to go on from, or nothing at the end. Call it under `lockRun`.
 */
export async function closeStoppedBills(
  transaction: Transaction,
  run: Run,
  afterSeq: number,
): Promise<number | undefined> {
  const { rows } = await transaction.query<Closure & { seq: number }>(
    `SELECT key, seq, billonce.closes_as(runs) AS status,
       CASE billonce.closes_as(runs)
         WHEN 'cancelled' THEN jsonb_build_object('code', 'run_stopped', 'state', runs.state)
         ELSE jsonb_build_object('code', 'window_ended', 'last', bills.reason) END AS reason
     FROM billonce.runs JOIN billonce.bills ON run_id = runs.id
     WHERE run_id = $1 AND seq > $2 AND billonce.is_to_close(bills, runs)
     ORDER BY seq LIMIT $3 FOR UPDATE OF bills`,
    [run.id, afterSeq, CHUNK],
  );
  await closeBills(transaction, rows);
  return rows.at(-1)?.seq;
}

/** The hashes of the invoices that a bill's waiting correction takes off it because of a skip. */
export async function skippedInvoices(database: Queryable, key: string): Promise<string[]> {
  const { rows } = await database.query<{ hash: string }>(
    'SELECT hash FROM billonce.bills, billonce.skipped_invoices(bills) WHERE key = $1',
    [key],
  );
  return rows.map(({ hash }) => hash);
}
