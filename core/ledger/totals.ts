import type { Money } from '../domain/money.js';
import type { Status, Totals } from '../domain/statuses.js';
import type { Queryable } from '../platform/database.js';
import type { Run } from './runs.js';

interface RunningTotal {
  currency: string;
  status: Status;
  bills: number;
  amountMinor: number;
}

export async function totalsOf(database: Queryable, run: Run): Promise<Totals> {
  const { rows } = await database.query<RunningTotal>(
    `SELECT currency, status, sum(bills)::bigint AS bills, sum(amount_minor)::bigint AS "amountMinor"
     FROM billonce.tallies WHERE run_id = $1
     GROUP BY 1, 2 HAVING sum(bills) <> 0 ORDER BY 1, 2`,
    [run.id],
  );
  const { counts, totals }: Totals = { counts: {}, totals: {} };
  for (const { currency, status, bills, amountMinor } of rows) {
    counts[status] = (counts[status] ?? 0) + bills;
    (totals[currency] ??= {})[status] = amountMinor;
  }
  return { counts, totals };
}

/** What has gone back to customers, in part or in whole: minor units, by currency. */
export async function refundedOf(database: Queryable, run: Run): Promise<Record<string, number>> {
  const { rows } = await database.query<Money>(
    `SELECT currency, sum(refunded_minor)::bigint AS "amountMinor"
     FROM billonce.tallies WHERE run_id = $1 GROUP BY 1 HAVING sum(refunded_minor) <> 0 ORDER BY 1`,
    [run.id],
  );
  return Object.fromEntries(rows.map(({ currency, amountMinor }) => [currency, amountMinor]));
}

/** Replaces a run's running totals with their sums. */
export async function foldRunningTotals(database: Queryable, run: Run): Promise<void> {
  await database.query(
    `WITH folded AS (DELETE FROM billonce.tallies WHERE run_id = $1 RETURNING *)
     INSERT INTO billonce.tallies
     SELECT run_id, currency, status, sum(bills), sum(amount_minor), sum(refunded_minor)
     FROM folded GROUP BY 1, 2, 3
     HAVING (sum(bills), sum(amount_minor), sum(refunded_minor)) <> (0, 0, 0)`,
    [run.id],
  );
}
