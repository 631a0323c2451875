import { billKey } from '../domain/bill-key.js';
import type { ListedPayment } from '../domain/listed-payment.js';
import type { RunName } from '../domain/run.js';
import type { Queryable } from '../platform/database.js';

const LISTED_PAYMENT = `json_build_object(
  'paymentIntent', strays.payment_intent, 'billKey', bill_key, 'customer', strays.customer,
  'amountMinor', strays.amount_minor, 'currency', strays.currency, 'status', strays.status,
  'charge', strays.charge, 'refundedMinor', strays.refunded_minor, 'disputed', disputed,
  'createdAtMs', extract(epoch FROM created_at) * 1000)`;

export interface SearchedSpan {
  sinceMs: number;
  untilMs: number;
}

export async function searchedSpan(database: Queryable): Promise<SearchedSpan | undefined> {
  const { rows } = await database.query<{ since: Date; until: Date }>(
    'SELECT since, until FROM billonce.searched',
  );
  return rows[0] && { sinceMs: rows[0].since.getTime(), untilMs: rows[0].until.getTime() };
}

export async function widenSearchedSpan(database: Queryable, span: SearchedSpan): Promise<void> {
  await database.query(
    `INSERT INTO billonce.searched (since, until) VALUES ($1, $2)
     ON CONFLICT (only_row) DO UPDATE SET
       since = least(searched.since, excluded.since),
       until = greatest(searched.until, excluded.until)`,
    [new Date(span.sinceMs), new Date(span.untilMs)],
  );
}

/** Keeps those of the payments that no bill holds, and forgets the rest. */
export async function noteUnmatched(database: Queryable, payments: ListedPayment[]): Promise<void> {
  await database.query(
    `WITH listed AS (
       SELECT listed.*, customer IS NOT NULL
         AND (status IN ('succeeded', 'processing') OR ("billKey" IS NOT NULL AND status <> 'canceled'))
         AND (SELECT key FROM billonce.bills WHERE payment_intent = "paymentIntent") IS NULL AS is_unmatched
       FROM json_to_recordset($1) AS listed ("paymentIntent" text, "billKey" text, customer text,
         "amountMinor" bigint, currency text, status text, charge text, "refundedMinor" bigint,
         disputed boolean, "createdAtMs" bigint)
     ), forgotten AS (
       DELETE FROM billonce.strays
       WHERE payment_intent = ANY (ARRAY(SELECT "paymentIntent" FROM listed WHERE NOT is_unmatched))
     )
     INSERT INTO billonce.strays
     SELECT "paymentIntent", "billKey", customer, "amountMinor", currency, status, charge,
       "refundedMinor", disputed, to_timestamp("createdAtMs" / 1000)
     FROM listed WHERE is_unmatched
     ON CONFLICT (payment_intent) DO UPDATE SET status = excluded.status, charge = excluded.charge,
       refunded_minor = excluded.refunded_minor, disputed = excluded.disputed`,
    [JSON.stringify(payments)],
  );
}

/** The next bills of a run, by key, that have an unmatched payment and are not known to be paid. */
export async function unmatchedOfUnpaidBills(
  database: Queryable,
  runId: number,
  afterKey: string,
): Promise<{ key: string; strays: ListedPayment[] }[]> {
  const { rows } = await database.query<{ key: string; strays: ListedPayment[] }>(
    `SELECT bill_key AS key, json_agg(${LISTED_PAYMENT} ORDER BY created_at DESC) AS strays
     FROM billonce.strays JOIN billonce.bills ON bills.key = bill_key
     WHERE bill_key > $2 AND run_id = $1 AND strays.customer = bills.customer
       AND NOT billonce.was_paid(bills.status)
       AND strays.payment_intent IS DISTINCT FROM bills.payment_intent
     GROUP BY bill_key ORDER BY bill_key LIMIT 500`,
    [runId, afterKey],
  );
  return rows;
}

/** Payments made under one of this run's keys, for a bill that the ledger does not have. */
export async function* unmatchedWithoutBill(
  database: Queryable,
  run: RunName,
): AsyncGenerator<ListedPayment> {
  for (let after: string | undefined = ''; after !== undefined;) {
    const { rows }: { rows: { payment: ListedPayment }[] } = await database.query(
      `SELECT ${LISTED_PAYMENT} AS payment FROM billonce.strays
       WHERE payment_intent > $1 AND bill_key IS NOT NULL AND status IN ('succeeded', 'processing')
         AND refunded_minor < amount_minor
         AND NOT EXISTS (SELECT FROM billonce.bills WHERE key = bill_key)
       ORDER BY payment_intent LIMIT 1000`,
      [after],
    );
    const payments = rows.map(({ payment }) => payment);
    yield* payments.filter((payment) => payment.billKey === billKey(run, payment.customer ?? ''));
    after = payments.at(-1)?.paymentIntent;
  }
}

export async function forgetUnmatched(
  database: Queryable,
  paymentIntents: string[],
): Promise<void> {
  await database.query('DELETE FROM billonce.strays WHERE payment_intent = ANY ($1)', [
    paymentIntents,
  ]);
}
