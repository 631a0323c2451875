import type { Run } from '../ledger/runs.js';
import type { Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import type { Reconciliation } from './reconciliations.js';

/** Payments that may not have been owed. Each needs an operator until it is refunded or accepted. */

export async function countPaidAfterSkip(database: Queryable, run: Run): Promise<number> {
  const { rows } = await database.query<{ count: number }>(
    'SELECT count(*) FROM billonce.open_overpayments WHERE run_id = $1',
    [run.id],
  );
  return rows[0]?.count ?? 0;
}

export async function notePaidAfterSkip(
  database: Queryable,
  { id, run }: Reconciliation,
): Promise<void> {
  await database.query(
    `INSERT INTO billonce.differences
     SELECT $1, 'paid_after_skip', false, customer, amount_minor, currency, payment_intent,
       'the payment went through although this much was skipped'
     FROM billonce.open_overpayments WHERE run_id = $2`,
    [id, run.id],
  );
}

/** Drops doubts about accepted payments, and "has no bill" for one that is named as a duplicate. */
export async function dropAnswered(
  database: Queryable,
  { id, run }: Reconciliation,
): Promise<void> {
  await database.query(
    `DELETE FROM billonce.differences
     WHERE reconciliation_id = $1 AND billonce.may_be_accepted(differences) AND (
       payment_intent IN (SELECT payment FROM billonce.accepted_payments WHERE run_id = $2)
       OR kind = 'paid_not_recorded' AND payment_intent IN (
         SELECT payment_intent FROM billonce.differences
         WHERE reconciliation_id = $1 AND kind IN ('paid_twice', 'look_alike')))`,
    [id, run.id],
  );
}

/** Records that these payments may stand. Refuses all unless each is one that needs an operator. */
export async function acceptPayments(
  database: Queryable,
  run: Run,
  ids: string[],
  actor: string,
): Promise<void> {
  const { rows } = await database.query<{ id: string }>(
    `SELECT unnest($2::text[]) AS id
     EXCEPT SELECT payment_intent FROM billonce.open_overpayments WHERE run_id = $1
     EXCEPT SELECT payment FROM billonce.accepted_payments WHERE run_id = $1
     EXCEPT SELECT payment_intent FROM billonce.differences
       JOIN billonce.reconciliations ON id = reconciliation_id
       WHERE run_id = $1 AND billonce.may_be_accepted(differences)`,
    [run.id, ids],
  );
  if (rows.length > 0) {
    const problems = rows.map(({ id }) => `${id} is not a payment that reconciliation doubts`);
    throw new Refusal('Nothing was accepted.', problems, 'not_found');
  }
  await database.query(
    `INSERT INTO billonce.accepted_payments (run_id, payment, actor)
     SELECT $1, unnest($2::text[]), $3 ON CONFLICT DO NOTHING`,
    [run.id, ids, actor],
  );
}
