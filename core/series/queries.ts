import { type PeriodLength, periodLength } from '../domain/period.js';
import type { Queryable } from '../platform/database.js';
import type { SeriesSettings } from './settings.js';

export type SettingChanges = { [Name in keyof SeriesSettings]?: SeriesSettings[Name] | null };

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

/** Every series that has a run, a schedule or settings. */
export async function seriesNames(database: Queryable): Promise<string[]> {
  const { rows } = await database.query<{ series: string }>(
    `SELECT series FROM billonce.runs UNION SELECT series FROM billonce.schedules
     UNION SELECT series FROM billonce.series_settings
       WHERE num_nonnulls(retry_gaps_ms, collection_window_ms, large_total_factor, large_amount_factor) > 0
     ORDER BY series`,
  );
  return rows.map(({ series }) => series);
}

/** Null clears a setting. One that is left out stays as it is. */
export async function storeSettings(
  database: Queryable,
  series: string,
  changes: SettingChanges,
  actor: string,
): Promise<void> {
  const { retryGapsMs, collectionWindowMs, largeTotalFactor, largeAmountFactor } = changes;
  const values = [retryGapsMs, collectionWindowMs, largeTotalFactor, largeAmountFactor];
  await database.query(
    `INSERT INTO billonce.series_settings AS stored (series, changed_by,
       retry_gaps_ms, collection_window_ms, large_total_factor, large_amount_factor)
     VALUES ($1, $2, $3, $4, $5, $6)
     ON CONFLICT (series) DO UPDATE SET changed_by = $2, changed_at = now(),
       retry_gaps_ms = CASE WHEN $7 THEN $3 ELSE stored.retry_gaps_ms END,
       collection_window_ms = CASE WHEN $8 THEN $4 ELSE stored.collection_window_ms END,
       large_total_factor = CASE WHEN $9 THEN $5 ELSE stored.large_total_factor END,
       large_amount_factor = CASE WHEN $10 THEN $6 ELSE stored.large_amount_factor END`,
    [series, actor, ...values, ...values.map((value) => value !== undefined)],
  );
}
