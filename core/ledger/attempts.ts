import type { AttemptRef, CommittedAttempt } from '../domain/bill.js';
import type { Queryable } from '../platform/database.js';
import { SELECT_BILLS, type StoredBill, inOrderOf } from './bills.js';
import { TRANSITIONS } from './transitions.js';

function columns(refs: AttemptRef[]): [string[], number[]] {
  return [refs.map(({ key }) => key), refs.map(({ attempt }) => attempt)];
}

/** Commits each claim and gives its bill. A claim that is already there is one to resume. */
export async function claimAttempts(
  database: Queryable,
  refs: AttemptRef[],
): Promise<(StoredBill | undefined)[]> {
  const [keys, attempts] = columns(refs);
  const { rows } = await database.query<StoredBill>(
    `WITH claimed AS (
       INSERT INTO billonce.attempts (bill_key, number, fell_due_at)
       SELECT key, attempt, due_at
       FROM unnest($1::text[], $2::integer[]) WITH ORDINALITY AS wanted (key, attempt, place)
       JOIN billonce.bills USING (key, attempt)
       JOIN billonce.runs ON runs.id = run_id
       WHERE billonce.may_charge(runs) AND billonce.may_be_charged(bills)
       ORDER BY key ON CONFLICT DO NOTHING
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
  refs: AttemptRef[],
): Promise<(CommittedAttempt | undefined)[]> {
  const { rows } = await database.query<CommittedAttempt & { place: number }>(
    TRANSITIONS.commitAttempt,
    columns(refs),
  );
  const byPlace = new Map(rows.map((row) => [row.place - 1, row]));
  return refs.map((_, place) => byPlace.get(place));
}
