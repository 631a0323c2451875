import type { Money } from '../domain/money.js';
import type { Run } from '../ledger/runs.js';
import type { Queryable } from '../platform/database.js';

export interface Reconciliation {
  id: number;
  run: Run;
  startedAt: Date;
}

export interface Verdict {
  id: number;
  at: Date;
  /** Differences that were put right from what Stripe proves. */
  recorded: number;
  /** Differences that need an operator. */
  remaining: number;
}

/** Payments after a skip are counted afresh: they come and go between reconciliations. */
const VERDICT = `id, finished_at AS at, recorded, remaining
  + (SELECT count(*) FROM billonce.open_overpayments WHERE run_id = reconciliations.run_id) AS remaining`;

export async function beginReconciliation(database: Queryable, run: Run): Promise<Reconciliation> {
  const { rows } = await database.query<Omit<Reconciliation, 'run'>>(
    `INSERT INTO billonce.reconciliations (run_id) VALUES ($1)
     RETURNING id, started_at AS "startedAt"`,
    [run.id],
  );
  return { ...(rows[0] as Reconciliation), run };
}

export async function noteDifference(
  database: Queryable,
  { id }: Reconciliation,
  { kind, recorded, customer, amountMinor, currency, paymentIntent, detail }: Difference,
): Promise<void> {
  await database.query('INSERT INTO billonce.differences VALUES ($1, $2, $3, $4, $5, $6, $7, $8)', [
    id,
    kind,
    recorded,
    customer,
    amountMinor,
    currency,
    paymentIntent,
    detail,
  ]);
}

/** Counts what it found, and clears away the run's reconciliations that are too old to be read. */
export async function finishReconciliation(
  database: Queryable,
  { id, run }: Reconciliation,
): Promise<Verdict> {
  const { rows } = await database.query<Verdict>(
    `WITH outdated AS (
       DELETE FROM billonce.reconciliations
       WHERE run_id = $2 AND id < $1 AND started_at < now() - interval '1 day' RETURNING id
     ), cleared AS (
       DELETE FROM billonce.reconciled_bills
       WHERE reconciliation_id = ANY (ARRAY(SELECT id FROM outdated) || $1::integer)
     )
     UPDATE billonce.reconciliations SET finished_at = now(), (recorded, remaining) = (
       SELECT count(*) FILTER (WHERE recorded), count(*) FILTER (WHERE NOT recorded AND kind <> 'paid_after_skip')
       FROM billonce.differences WHERE reconciliation_id = $1)
     WHERE id = $1 RETURNING ${VERDICT}`,
    [id, run.id],
  );
  return rows[0] as Verdict;
}

export async function latestVerdict(database: Queryable, run: Run): Promise<Verdict | undefined> {
  const { rows } = await database.query<Verdict>(
    `SELECT ${VERDICT} FROM billonce.reconciliations
     WHERE run_id = $1 AND finished_at IS NOT NULL ORDER BY id DESC LIMIT 1`,
    [run.id],
  );
  return rows[0];
}

/** Those that need an operator come first. */
export async function listDifferences(
  database: Queryable,
  verdict: Verdict,
  limit: number,
): Promise<Difference[]> {
  const { rows } = await database.query<Difference>(
    `SELECT kind, recorded, customer, amount_minor AS "amountMinor", currency,
       payment_intent AS "paymentIntent", detail
     FROM billonce.differences WHERE reconciliation_id = $1
     ORDER BY recorded, kind, customer LIMIT $2`,
    [verdict.id, limit],
  );
  return rows;
}

export type DifferenceKind =
  | 'paid_not_recorded'
  | 'recorded_not_paid'
  | 'wrong_amount'
  | 'paid_twice'
  | 'paid_after_skip'
  | 'refunded_outside'
  | 'disputed'
  | 'look_alike'
  | 'out_of_date'
  | 'vault_disagrees';

/** One thing on which the ledger, the vault and Stripe do not agree. */
export interface Difference extends Money {
  kind: DifferenceKind;
  /** Stripe proved it, and the ledger now says so too. Otherwise it needs an operator. */
  recorded: boolean;
  customer: string;
  paymentIntent: string | null;
  detail: string;
}
