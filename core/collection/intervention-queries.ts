import type { Money } from '../domain/money.js';
import { type Unworded, type WordedReason, withWordedReason } from '../domain/reasons.js';
import { TRANSITIONS } from '../ledger/transitions.js';
import type { Queryable, Transaction } from '../platform/database.js';
import { type Choice, keysOf } from './chosen-bills.js';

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

export interface HeldBill extends Money, WordedReason {
  key: string;
  customer: string;
  references: string[];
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

/** What `retryBills` would make due, by currency. */
export async function retriableSums(database: Queryable, choice: Choice): Promise<HeldSum[]> {
  const { rows } = await database.query<HeldSum>(
    `SELECT currency, count(*) AS bills, sum(amount_minor)::bigint AS "amountMinor"
     FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
     WHERE run_id = $1 AND billonce.is_chosen(bills, $2)
       AND billonce.is_waiting(status) AND billonce.is_undecided(bills, runs)
     GROUP BY currency ORDER BY currency`,
    await parametersOf(database, choice),
  );
  return rows;
}

/** What `releaseBills` would let be charged, by currency. */
export async function releasableSums(database: Queryable, choice: Choice): Promise<HeldSum[]> {
  const { rows } = await database.query<HeldSum>(
    `SELECT currency, count(*) AS bills, sum(amount_minor)::bigint AS "amountMinor"
     FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
     WHERE run_id = $1 AND billonce.is_chosen(bills, $2) AND billonce.is_releasable(bills, runs)
     GROUP BY currency ORDER BY currency`,
    await parametersOf(database, choice),
  );
  return rows;
}

/** The first of the bills that `releaseBills` would let be charged. */
export async function releasableBills(
  database: Queryable,
  choice: Choice,
  limit: number,
): Promise<HeldBill[]> {
  const { rows } = await database.query<Unworded<HeldBill>>(
    `SELECT key, customer, coalesce(details -> 'references', '[]') AS "references",
       amount_minor AS "amountMinor", currency, bills.reason
     FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
     WHERE run_id = $1 AND billonce.is_chosen(bills, $2) AND billonce.is_releasable(bills, runs)
     ORDER BY seq LIMIT $3`,
    [...(await parametersOf(database, choice)), limit],
  );
  return rows.map(withWordedReason);
}

async function parametersOf(database: Queryable, choice: Choice): Promise<unknown[]> {
  return [choice.run.id, await keysOf(database, choice)];
}

async function changeChunk(
  database: Queryable,
  transition: 'retry' | 'release',
  choice: Choice,
  by: By,
  { afterSeq, limit }: Chunk,
): Promise<ChangedBill[]> {
  const values = [...(await parametersOf(database, choice)), afterSeq, limit, by.actor, by.reason];
  return (await database.query<ChangedBill>(TRANSITIONS[transition], values)).rows;
}
