import type { Run } from '../ledger/runs.js';
import { sumOf } from '../plans/sum.js';
import type { Queryable } from '../platform/database.js';
import type { Sum } from '../plans/sum.js';
import { JOIN_PLANNED } from './listed-bills.js';

/** How a bill came to be paid after a decline or a wait for its customer: see `billonce.recoveries`. */
export type RecoveredBy = 'retry' | 'link' | 'other';

export interface Recovery {
  recovered: Record<RecoveredBy, Sum>;
  /** How many customers with an unpaid bill could not be told. */
  noAddress: number;
}

export async function recoveryOf(snapshot: Queryable, run: Run): Promise<Recovery> {
  const { rows } = await snapshot.query<{
    by: RecoveredBy;
    currency: string;
    bills: number;
    amountMinor: number;
  }>(
    `SELECT recovered_by AS by, currency, count(*) AS bills, sum(amount_minor)::bigint AS "amountMinor"
     FROM billonce.recoveries WHERE run_id = $1 GROUP BY 1, 2 ORDER BY 2`,
    [run.id],
  );
  const sumBy = (way: RecoveredBy): Sum => sumOf(rows.filter(({ by }) => by === way));
  const untold = await snapshot.query<{ count: number }>(
    'SELECT count(DISTINCT customer) FROM billonce.bills_with_no_address WHERE run_id = $1',
    [run.id],
  );
  return {
    recovered: { retry: sumBy('retry'), link: sumBy('link'), other: sumBy('other') },
    noAddress: untold.rows[0]?.count ?? 0,
  };
}

export async function customersWithNoAddress(
  snapshot: Queryable,
  run: Run,
  limit: number,
): Promise<{ customer: string; label: string }[]> {
  const { rows } = await snapshot.query<{ customer: string; label: string }>(
    `SELECT bills.customer, coalesce(min(label), bills.customer) AS label
     FROM billonce.bills_with_no_address AS bills ${JOIN_PLANNED}
     WHERE run_id = $1 GROUP BY 1 ORDER BY 2 LIMIT $2`,
    [run.id, limit],
  );
  return rows;
}
