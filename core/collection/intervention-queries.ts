import type { Money } from '../domain/money.js';
import { type Closure, closeBills } from '../ledger/closing.js';
import { TRANSITIONS } from '../ledger/transitions.js';
import type { Queryable, Transaction } from '../platform/database.js';
import { type Choice, parametersOf } from './chosen-bills.js';

/** What an operator may do to single bills. Each write leaves a row in `bill_events`. */

export interface By {
  actor: string;
  reason?: string;
}

export interface Chunk {
  afterSeq: number;
  limit: number;
}

export interface ChangedBill extends Money {
  key: string;
  seq: number;
  customer: string;
}

export interface HeldSum extends Money {
  bills: number;
}

/** Makes the next chunk of declined and waiting bills due now. */
export function retryBills(
  database: Queryable,
  choice: Choice,
  by: By,
  chunk: Chunk,
): Promise<ChangedBill[]> {
  return changeChunk(database, 'retry', choice, by, chunk);
}

/** Makes the next chunk of held bills pending. Commit only once the vault's grant has them. */
export function releaseBills(
  transaction: Transaction,
  choice: Choice,
  by: By,
  chunk: Chunk,
): Promise<ChangedBill[]> {
  return changeChunk(transaction, 'release', choice, by, chunk);
}

/** What `releaseBills` would let be charged, by currency. */
export async function releasableSums(database: Queryable, choice: Choice): Promise<HeldSum[]> {
  const { rows } = await database.query<HeldSum>(
    `SELECT currency, count(*) AS bills, sum(amount_minor)::bigint AS "amountMinor"
     FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
     WHERE run_id = $1 AND billonce.is_chosen(bills, $2) AND billonce.is_releasable(bills, runs)
     GROUP BY currency ORDER BY currency`,
    parametersOf(choice),
  );
  return rows;
}

/** Stops collecting those of the bills that are unpaid, and counts them. Call it under `lockRun`. */
export async function skipBills(
  transaction: Transaction,
  keys: string[],
  by: Required<By>,
): Promise<number> {
  const { rows } = await transaction.query<Closure>(
    `INSERT INTO billonce.bill_events (bill_key, action, actor, reason)
     SELECT key, 'skipped', $2, $3 FROM billonce.bills
     WHERE key = ANY ($1) AND (due_at IS NOT NULL OR billonce.may_reopen(status))
       AND closing ->> 'status' IS DISTINCT FROM 'skipped'
     ORDER BY key FOR UPDATE
     RETURNING bill_key AS key, action AS status, to_jsonb(reason) AS reason`,
    [keys, by.actor, by.reason],
  );
  await closeBills(transaction, rows);
  return rows.length;
}

async function changeChunk(
  database: Queryable,
  transition: 'retry' | 'release',
  choice: Choice,
  by: By,
  { afterSeq, limit }: Chunk,
): Promise<ChangedBill[]> {
  const values = [...parametersOf(choice), afterSeq, limit, by.actor, by.reason];
  return (await database.query<ChangedBill>(TRANSITIONS[transition], values)).rows;
}
