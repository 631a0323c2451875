import type { AttemptRef, CommittedAttempt } from '../domain/bill.js';
import type { Queryable } from '../platform/database.js';
import { SELECT_BILLS, type StoredBill, inOrderOf } from './bills.js';
import { BILL_MAY_BE_CHARGED, RUN_MAY_CHARGE } from './conditions.js';

/** The bills that may be charged now, on the attempt that their ticket names. */
const CHARGEABLE = `
  unnest($1::text[], $2::integer[]) WITH ORDINALITY AS ticket (key, attempt, place)
  JOIN billonce.bills USING (key, attempt)
  JOIN billonce.runs ON runs.id = run_id
  WHERE ${RUN_MAY_CHARGE} AND ${BILL_MAY_BE_CHARGED}`;

function columns(tickets: AttemptRef[]): [string[], number[]] {
  return [tickets.map(({ key }) => key), tickets.map(({ attempt }) => attempt)];
}

/** Commits each claim and gives its bill. A claim that is already there is one to resume. */
export async function claimAttempts(
  database: Queryable,
  tickets: AttemptRef[],
): Promise<(StoredBill | undefined)[]> {
  const [keys, attempts] = columns(tickets);
  const { rows } = await database.query<StoredBill>(
    `WITH claimed AS (
       INSERT INTO billonce.attempts (bill_key, number, fell_due_at)
       SELECT key, attempt, due_at FROM ${CHARGEABLE} ORDER BY key
       ON CONFLICT DO NOTHING
     ) ${SELECT_BILLS}`,
    [keys, attempts],
  );
  return inOrderOf(keys, rows);
}

/**
 * Commits each attempt, which makes its bill `unknown`, and gives what to confirm. Only one caller
 * ever gets an attempt from here; the others, and all of them on a stopped run, get nothing.
 */
export async function commitAttempts(
  database: Queryable,
  tickets: AttemptRef[],
): Promise<(CommittedAttempt | undefined)[]> {
  const { rows } = await database.query<CommittedAttempt & { place: number }>(
    `WITH allowed AS (
       SELECT place, key, attempt, series, period, status, payment_intent, payment_method,
         details ->> 'mandate' AS mandate
       FROM ${CHARGEABLE} AND payment_intent IS NOT NULL AND payment_method IS NOT NULL
       ORDER BY key FOR UPDATE OF bills
     ), committed AS (
       UPDATE billonce.attempts SET committed_at = now(), prior_status = status,
         payment_intent = allowed.payment_intent, payment_method = allowed.payment_method
       FROM allowed
       WHERE bill_key = ANY ($1) AND (bill_key, number) = (key, attempt) AND committed_at IS NULL
       RETURNING place, key, attempt, series, period, mandate,
         allowed.payment_intent AS "paymentIntent", allowed.payment_method AS "paymentMethod"
     ), marked AS (
       UPDATE billonce.bills SET version = version + 1, status = 'unknown'
       WHERE key = ANY (ARRAY(SELECT key FROM committed))
     )
     SELECT * FROM committed`,
    columns(tickets),
  );
  const byPlace = new Map(rows.map((row) => [row.place - 1, row]));
  return tickets.map((_, place) => byPlace.get(place));
}
