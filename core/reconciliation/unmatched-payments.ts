import { type ListedPayment, holdsMoney, isLive, movesMoney } from '../domain/listed-payment.js';
import type { RunName } from '../domain/run.js';
import type { Queryable } from '../platform/database.js';

/** Keeps those of the payments that bear on a debt and that no bill holds, and forgets the rest. */
export async function noteUnmatched(database: Queryable, payments: ListedPayment[]): Promise<void> {
  if (payments.length === 0) return;
  await database.query(
    `WITH kept AS (
       SELECT payment ->> 'id' AS id, payment FROM jsonb_array_elements($1) AS payment
       WHERE (SELECT key FROM billonce.bills WHERE payment_intent = payment ->> 'id') IS NULL
     ), forgotten AS (
       DELETE FROM billonce.unmatched_payments
       WHERE id = ANY (ARRAY(SELECT unnest($2::text[]) EXCEPT SELECT id FROM kept))
     )
     INSERT INTO billonce.unmatched_payments
     SELECT id, payment ->> 'customer', payment ->> 'billKey',
       to_timestamp((payment ->> 'createdAtMs')::bigint / 1000), payment
     FROM kept ORDER BY id
     ON CONFLICT (id) DO UPDATE SET (customer, bill_key, created_at, payment)
       = (excluded.customer, excluded.bill_key, excluded.created_at, excluded.payment)`,
    [JSON.stringify(payments.filter(isEvidence)), payments.map(({ id }) => id)],
  );
}

function isEvidence(payment: ListedPayment): boolean {
  if (payment.customer === null) return false;
  return movesMoney(payment) || (payment.billKey !== null && (isLive(payment) || payment.skipped));
}

export async function forgetUnmatched(database: Queryable, id: string): Promise<void> {
  await database.query('DELETE FROM billonce.unmatched_payments WHERE id = $1', [id]);
}

export async function hasUnmatched(database: Queryable): Promise<boolean> {
  return (await database.query('SELECT FROM billonce.unmatched_payments LIMIT 1')).rowCount === 1;
}

export async function unmatchedAmong(database: Queryable, ids: string[]): Promise<string[]> {
  const { rows } = await database.query<{ id: string }>(
    'SELECT id FROM billonce.unmatched_payments WHERE id = ANY ($1)',
    [ids],
  );
  return rows.map(({ id }) => id);
}

/** The ids of the unmatched payments that were live or processing when last read, in pages. */
export async function* unsettledUnmatched(database: Queryable): AsyncGenerator<string[]> {
  for (let after: string | undefined = ''; after !== undefined;) {
    const { rows }: { rows: { id: string }[] } = await database.query(
      `SELECT id FROM billonce.unmatched_payments
       WHERE id > $1 AND payment ->> 'status' NOT IN ('succeeded', 'canceled') ORDER BY id LIMIT 100`,
      [after],
    );
    yield rows.map(({ id }) => id);
    after = rows.at(-1)?.id;
  }
}

/** The next bills of a run, by key, that are not known to be paid and have payments under their key. */
export async function unmatchedOfUnpaidBills(
  database: Queryable,
  runId: number,
  afterKey: string,
): Promise<{ key: string; payments: ListedPayment[] }[]> {
  const { rows } = await database.query<{ key: string; payments: ListedPayment[] }>(
    `SELECT bill_key AS key, jsonb_agg(payment ORDER BY created_at DESC) AS payments
     FROM billonce.unmatched_payments AS listed JOIN billonce.bills ON bills.key = bill_key
     WHERE bill_key > $2 AND run_id = $1 AND listed.customer = bills.customer
       AND NOT billonce.was_paid(status) AND listed.id IS DISTINCT FROM payment_intent
     GROUP BY bill_key ORDER BY bill_key LIMIT 500`,
    [runId, afterKey],
  );
  return rows;
}

/** Pages of the payments that some ledger made for this run, that stand, and that no bill holds. */
export async function* unmatchedOfRun(
  database: Queryable,
  { series, period }: RunName,
): AsyncGenerator<ListedPayment[]> {
  for (let after: string | undefined = ''; after !== undefined;) {
    const { rows }: { rows: { payment: ListedPayment }[] } = await database.query(
      `SELECT payment FROM billonce.unmatched_payments AS listed
       WHERE id > $1 AND bill_key IS NOT NULL AND payment -> 'run' = $2
         AND NOT EXISTS (SELECT FROM billonce.bills WHERE payment_intent = listed.id)
       ORDER BY id LIMIT 1000`,
      [after, JSON.stringify({ series, period })],
    );
    const payments = rows.map(({ payment }) => payment);
    yield payments.filter(holdsMoney);
    after = payments.at(-1)?.id;
  }
}
