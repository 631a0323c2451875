import type { RunName } from '../domain/run.js';
import type { Queryable } from '../platform/database.js';
import type { CurrencyTotal } from './draft-rows.js';

/** The latest earlier period of the series in which anything was billed. */
export async function lastPeriod(database: Queryable, name: RunName): Promise<string | undefined> {
  const { rows } = await database.query<{ period: string }>(
    `SELECT period FROM billonce.runs JOIN billonce.tallies ON run_id = runs.id
     WHERE series = $1 AND period < $2 AND billonce.was_owed(status)
     GROUP BY period HAVING sum(bills) > 0 ORDER BY period DESC LIMIT 1`,
    [name.series, name.period],
  );
  return rows[0]?.period;
}

export async function billedTotals(database: Queryable, name: RunName): Promise<CurrencyTotal[]> {
  const { rows } = await database.query<CurrencyTotal>(
    `SELECT currency, sum(bills)::bigint AS bills, sum(amount_minor)::bigint AS "amountMinor"
     FROM billonce.runs JOIN billonce.tallies ON run_id = runs.id
     WHERE series = $1 AND period = $2 AND billonce.was_owed(status) GROUP BY 1 HAVING sum(bills) > 0`,
    [name.series, name.period],
  );
  return rows;
}
