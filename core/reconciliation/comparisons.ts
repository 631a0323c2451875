import type { ListedPayment } from '../domain/listed-payment.js';
import type { Money } from '../domain/money.js';
import type { Status } from '../domain/statuses.js';
import type { Run } from '../ledger/runs.js';
import type { Queryable } from '../platform/database.js';
import type { Reconciliation } from './reconciliations.js';

/** The queries with which a reconciliation finds the few bills that it must look into. */

/** When, by Stripe's clock, the run's first and last PaymentIntents were made. */
export async function intentSpan(
  database: Queryable,
  run: Run,
): Promise<{ sinceMs: number; untilMs: number } | undefined> {
  const { rows } = await database.query<{ since: Date; until: Date }>(
    `SELECT min(intent_created_at) AS since, max(intent_created_at) AS until
     FROM billonce.bills WHERE run_id = $1 HAVING count(intent_created_at) > 0`,
    [run.id],
  );
  return rows[0] && { sinceMs: rows[0].since.getTime(), untilMs: rows[0].until.getTime() };
}

/** Ticks off the bills that hold these PaymentIntents, and gives the keys of those that disagree. */
export async function tickOff(
  database: Queryable,
  { id, run }: Reconciliation,
  payments: ListedPayment[],
): Promise<string[]> {
  const { rows } = await database.query<{ key: string }>(
    `WITH pairs AS (
       SELECT key, seq,
         (bill.customer, amount_minor, bill.currency, refunded_minor, bill.status = 'disputed',
           billonce.was_paid(bill.status), bill.status = 'processing', false)
         IS DISTINCT FROM (listed.customer, "amountMinor", listed.currency, "refundedMinor", disputed,
           listed.status = 'succeeded', listed.status = 'processing', listed.status = 'canceled')
         AS disagree
       FROM json_to_recordset($3) AS listed (id text, customer text, currency text,
         "amountMinor" bigint, status text, "refundedMinor" bigint, disputed boolean)
       CROSS JOIN LATERAL (
         SELECT * FROM billonce.bills WHERE payment_intent = listed.id LIMIT 1
       ) AS bill
       WHERE run_id = $2
     ), ticked AS (
       INSERT INTO billonce.reconciled_bills SELECT $1, seq FROM pairs
       ON CONFLICT DO NOTHING RETURNING seq
     )
     SELECT key FROM pairs WHERE disagree AND seq IN (SELECT seq FROM ticked)`,
    [id, run.id, JSON.stringify(payments)],
  );
  return rows.map(({ key }) => key);
}

/** The next bills whose PaymentIntent should have been listed and was not. */
export async function billsNotListed(
  database: Queryable,
  { id, run }: Reconciliation,
  untilMs: number,
  afterSeq: number,
): Promise<{ key: string; seq: number }[]> {
  const { rows } = await database.query<{ key: string; seq: number }>(
    `SELECT key, seq FROM billonce.bills
     WHERE run_id = $2 AND seq > $4 AND payment_intent IS NOT NULL AND intent_created_at <= $3
       AND (SELECT true FROM billonce.reconciled_bills AS ticked
         WHERE (reconciliation_id, ticked.seq) = ($1, bills.seq)) IS NULL
     ORDER BY seq LIMIT 1000`,
    [id, run.id, new Date(untilMs), afterSeq],
  );
  return rows;
}

export interface BillAtRest extends Money {
  key: string;
  customer: string;
  status: Status;
  paymentIntent: string | null;
}

/** The run's bills in a range of keys, less those that are changing too fast to be compared. */
export async function billsAtRest(
  database: Queryable,
  { run, startedAt }: Reconciliation,
  keys: { after: string; through: string | null; limit: number },
): Promise<BillAtRest[]> {
  const { rows } = await database.query<BillAtRest>(
    `SELECT key, customer, status, amount_minor AS "amountMinor", currency,
       payment_intent AS "paymentIntent"
     FROM billonce.bills
     WHERE run_id = $1 AND key > $3 AND key <= coalesce($4, 'g') AND NOT set_aside AND closing IS NULL
       AND NOT billonce.is_in_flight(status) AND coalesce(paid_at < $2, true)
     ORDER BY key LIMIT $5`,
    [run.id, startedAt, keys.after, keys.through, keys.limit],
  );
  return rows;
}
