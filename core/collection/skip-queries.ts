import type { Terms } from '../domain/bill.js';
import { type Closure, closeBills } from '../ledger/closing.js';
import { RUN_COLUMNS, type Run } from '../ledger/runs.js';
import type { GrantEntry } from '../plans/grant-entries.js';
import type { Queryable, Transaction } from '../platform/database.js';
import type { By } from './intervention-queries.js';

/** In every run, so that a skip is decided on bills that no worker changes meanwhile. */
export async function lockUnpaidBills(
  transaction: Transaction,
  customers: string[],
): Promise<void> {
  await transaction.query(
    `SELECT FROM billonce.bills
     WHERE ((set_aside AND customer = ANY ($1)) OR (NOT set_aside AND customer = ANY ($1)))
       AND (due_at IS NOT NULL OR billonce.may_reopen(status))
     ORDER BY key FOR UPDATE`,
    [customers],
  );
}

/** Stops collecting unpaid bills that this transaction has locked. */
export async function skipBills(
  transaction: Transaction,
  keys: string[],
  by: Required<By>,
): Promise<void> {
  await transaction.query(
    `INSERT INTO billonce.bill_events (bill_key, action, actor, reason)
     SELECT key, 'skipped', $2, $3 FROM unnest($1::text[]) AS key`,
    [keys, by.actor, by.reason],
  );
  await closeBills(
    transaction,
    keys.map((key): Closure => ({ key, status: 'skipped', reason: by.reason })),
  );
}

/** Keeps the invoices that were taken off a bill on a skipped bill of their own. */
export async function recordSkippedInvoices(
  transaction: Transaction,
  fromKey: string,
  key: string,
  { planId, amountMinor, currency, details }: Terms,
  by: Required<By>,
): Promise<void> {
  await transaction.query(
    `WITH recorded AS (
       INSERT INTO billonce.bill_events (bill_key, action, actor, reason)
       VALUES ($1, 'partly skipped', $7, $8), ($2, 'skipped', $7, $8)
     )
     INSERT INTO billonce.bills (key, run_id, customer, plan_id, amount_minor, currency,
       details, status, reason)
     SELECT $2, run_id, customer, $3, $4, $5, $6, 'skipped', to_jsonb($8::text)
     FROM billonce.bills WHERE key = $1`,
    [fromKey, key, planId, amountMinor, currency, details, by.actor, by.reason],
  );
}

/** Of this run and the unfinished ones, those in which an operator has skipped for these customers. */
export async function runsWithSkips(
  database: Queryable,
  run: Run,
  customers: string[],
): Promise<Run[]> {
  const { rows } = await database.query<Run>(
    `SELECT ${RUN_COLUMNS} FROM billonce.runs WHERE (id = $1 OR finished_at IS NULL) AND id IN (
       SELECT run_id FROM billonce.bills JOIN billonce.bill_events ON bill_key = key
       WHERE NOT set_aside AND customer = ANY ($2) AND action IN ('skipped', 'partly skipped'))
     ORDER BY id`,
    [run.id, customers],
  );
  return rows;
}

/** What the grant should hold for the customers' unpaid bills that a skip has changed. */
export async function entriesAfterSkips(
  database: Queryable,
  run: Run,
  customers: string[],
): Promise<GrantEntry[]> {
  const { rows } = await database.query<GrantEntry>(
    `SELECT key, customer, coalesce(closing #>> '{terms,currency}', currency) AS currency,
       coalesce((closing #>> '{terms,amountMinor}')::bigint, amount_minor) AS "amountMinor",
       billonce.counts_as_billed(coalesce(closing ->> 'status', status)) AS chargeable
     FROM billonce.bills
     WHERE run_id = $1 AND NOT set_aside AND customer = ANY ($2) AND NOT billonce.was_paid(status)
       AND EXISTS (SELECT FROM billonce.bill_events
         WHERE bill_key = key AND action IN ('skipped', 'partly skipped'))`,
    [run.id, customers],
  );
  return rows;
}
