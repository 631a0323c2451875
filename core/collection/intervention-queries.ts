import type { Money } from '../domain/money.js';
import { CLOSE_BILL } from '../ledger/closing.js';
import { BILL_IS_TO_CLOSE } from '../ledger/conditions.js';
import type { Queryable, Transaction } from '../platform/database.js';
import { CHOSEN, type Choice, parametersOf } from './chosen-bills.js';

/** What a person may do to single bills. Each write leaves a row in `bill_events`. */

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

const UNDECIDED = `bills.due_at IS NOT NULL AND bills.closing IS NULL AND NOT ${BILL_IS_TO_CLOSE}`;
const RELEASABLE = `status = 'held' AND NOT set_aside AND ${UNDECIDED}`;

/** Makes the next chunk of declined and waiting bills due now. */
export function retryBills(
  database: Queryable,
  choice: Choice,
  by: By,
  chunk: Chunk,
): Promise<ChangedBill[]> {
  return changeChunk(database, choice, by, chunk, {
    action: 'retried',
    condition: `status IN ('retrying', 'needs_customer') AND ${UNDECIDED}`,
    // Unlike `needs_customer`, `retrying` lets the method that was last declined be tried.
    assignments: `status = 'retrying', due_at = least(due_at, now())`,
  });
}

/** Makes the next chunk of held bills pending. Commit only once the vault's grant has them. */
export function releaseBills(
  transaction: Transaction,
  choice: Choice,
  by: By,
  chunk: Chunk,
): Promise<ChangedBill[]> {
  return changeChunk(transaction, choice, by, chunk, {
    action: 'released',
    condition: RELEASABLE,
    // The default that planning found may be weeks old by now.
    assignments: `status = 'pending', reason = NULL, due_at = now(), payment_method = NULL`,
  });
}

/** What `releaseBills` would let be charged, by currency. */
export async function releasableSums(database: Queryable, choice: Choice): Promise<HeldSum[]> {
  const { rows } = await database.query<HeldSum>(
    `SELECT currency, count(*) AS bills, sum(amount_minor)::bigint AS "amountMinor"
     FROM ${CHOSEN} AND ${RELEASABLE} GROUP BY currency ORDER BY currency`,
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
  const { rowCount } = await transaction.query(
    `WITH decided AS (
       SELECT key, 'skipped' AS status, $3::text AS reason FROM billonce.bills
       WHERE key = ANY ($1) AND (due_at IS NOT NULL OR status IN ('failed', 'cancelled'))
         AND closing ->> 'status' IS DISTINCT FROM 'skipped'
       ORDER BY key FOR UPDATE
     ), closed AS (
       UPDATE billonce.bills SET ${CLOSE_BILL} FROM decided WHERE bills.key = decided.key
     )
     INSERT INTO billonce.bill_events (bill_key, action, actor, reason)
     SELECT key, 'skipped', $2, reason FROM decided`,
    [keys, by.actor, by.reason],
  );
  return rowCount ?? 0;
}

async function changeChunk(
  database: Queryable,
  choice: Choice,
  by: By,
  { afterSeq, limit }: Chunk,
  change: { action: string; condition: string; assignments: string },
): Promise<ChangedBill[]> {
  const { rows } = await database.query<ChangedBill>(
    `WITH chosen AS (
       SELECT key, seq, customer, amount_minor AS "amountMinor", currency
       FROM ${CHOSEN} AND seq > $3 AND ${change.condition}
       ORDER BY seq LIMIT $4 FOR UPDATE OF bills
     ), changed AS (
       UPDATE billonce.bills SET version = version + 1, ${change.assignments}
       WHERE key = ANY (ARRAY(SELECT key FROM chosen))
     ), recorded AS (
       INSERT INTO billonce.bill_events (bill_key, action, actor, reason)
       SELECT key, $5, $6, $7 FROM chosen
     )
     SELECT * FROM chosen ORDER BY seq`,
    [...parametersOf(choice), afterSeq, limit, change.action, by.actor, by.reason],
  );
  return rows;
}
