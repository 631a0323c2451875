import { type PeriodLength, periodLength } from '../domain/period.js';
import type { Queryable } from '../platform/database.js';
import type { SeriesSettings } from './settings.js';

/** Only what has been set for the series. */
export async function storedSettings(
  database: Queryable,
  series: string,
): Promise<Partial<SeriesSettings>> {
  const { rows } = await database.query<{ settings: Partial<SeriesSettings> }>(
    `SELECT json_strip_nulls(json_build_object(
       'retryGapsMs', retry_gaps_ms, 'collectionWindowMs', collection_window_ms,
       'largeTotalFactor', large_total_factor, 'largeAmountFactor', large_amount_factor)) AS settings
     FROM billonce.series_settings WHERE series = $1`,
    [series],
  );
  return rows[0]?.settings ?? {};
}

/** Fixed by the series' first run, or else by its schedule. Undefined while it has neither. */
export async function lengthOfSeries(
  database: Queryable,
  series: string,
): Promise<PeriodLength | undefined> {
  const { rows } = await database.query<{ period: string | null; every: PeriodLength | null }>(
    `SELECT (SELECT period FROM billonce.runs WHERE series = $1 ORDER BY id LIMIT 1),
       (SELECT coalesce(timing->>'every', 'month') FROM billonce.schedules WHERE series = $1) AS every`,
    [series],
  );
  const { period, every } = rows[0] ?? {};
  return period ? periodLength(period) : (every ?? undefined);
}
