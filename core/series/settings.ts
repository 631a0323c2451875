import { FREQUENCIES, type PeriodLength, periodLength } from '../domain/period.js';
import type { RunName } from '../domain/run.js';
import type { Queryable } from '../platform/database.js';
import { DAY_MS } from '../platform/duration.js';
import { Refusal } from '../platform/errors.js';
import type { Settings } from '../platform/settings.js';
import { lengthOfSeries, storedSettings } from './queries.js';

export interface SeriesSettings {
  retryGapsMs?: number[];
  collectionWindowMs?: number;
  /** A total of this many times the last period's is refused. */
  largeTotalFactor: number;
  /** An amount of this many times the customer's last is held. */
  largeAmountFactor: number;
}

export interface CollectionTerms {
  retryGapsMs: number[];
  collectionWindowMs: number;
}

export const DEFAULT_FACTORS = { largeTotalFactor: 4, largeAmountFactor: 5 };

/** A short period has fewer retries, since a declined card also meets each later period's bill. */
const DEFAULT_DAYS: Record<PeriodLength, { gaps: number[]; window: number }> = {
  month: { gaps: [1, 3, 5, 7], window: 21 },
  week: { gaps: [1, 2, 3], window: 14 },
  day: { gaps: [1, 3], window: 7 },
};

export async function seriesSettings(database: Queryable, series: string): Promise<SeriesSettings> {
  return { ...DEFAULT_FACTORS, ...(await storedSettings(database, series)) };
}

/** The series' own setting comes first, then the installation's, then the default for the length. */
export function collectionTerms(
  own: Partial<CollectionTerms>,
  installation: Settings,
  length: PeriodLength,
): CollectionTerms {
  const { gaps, window } = DEFAULT_DAYS[length];
  return {
    retryGapsMs:
      own.retryGapsMs ?? installation.BILLONCE_RETRY_SCHEDULE ?? gaps.map((days) => days * DAY_MS),
    collectionWindowMs:
      own.collectionWindowMs ?? installation.BILLONCE_COLLECTION_WINDOW ?? window * DAY_MS,
  };
}

/** What an approval made now stores with its run. */
export async function approvalTerms(
  { database, settings }: { database: Queryable; settings: Settings },
  { series, period }: RunName,
): Promise<{ retryGapsMs: number[]; collectUntil: Date }> {
  const own = await seriesSettings(database, series);
  const { retryGapsMs, collectionWindowMs } = collectionTerms(own, settings, periodLength(period));
  return { retryGapsMs, collectUntil: new Date(Date.now() + collectionWindowMs) };
}

/** Periods of two lengths overlap, so a debt with no reference could be billed under both. */
export async function refuseOtherLength(
  database: Queryable,
  { series, period }: RunName,
): Promise<void> {
  const length = await lengthOfSeries(database, series);
  if (length === undefined || length === periodLength(period)) return;
  throw new Refusal(
    `${period} is a ${periodLength(period)}, and the series ${series} is billed ` +
      `${FREQUENCIES[length]}. Nothing was charged. Give the ${length} that these bills are for. ` +
      '`billonce status` lists the periods that have been billed.',
  );
}
