import { z } from 'zod';
import {
  type CallOptions,
  PAGE_OPTIONS,
  type Page,
  type PageOptions,
  checkOptions,
  pageOf,
} from '../call.js';
import { type Connections, withConnections } from '../connections.js';
import type { PeriodLength } from '../domain/period.js';
import { DAY_MS } from '../platform/duration.js';
import { MAX_RETRIES } from '../platform/settings.js';
import { seriesFrom } from '../runs/run-name.js';
import { recordAct } from '../users/audit-events.js';
import { withAuthority } from '../users/authority.js';
import {
  type SettingChanges,
  lengthOfSeries,
  seriesNames,
  storeSettings,
  storedSettings,
} from './queries.js';
import { DEFAULT_FACTORS, type SeriesSettings, collectionTerms } from './settings.js';

export interface SeriesOptions extends CallOptions {
  /** By default, `monthly`. */
  series?: string;
}

/** Null puts a setting back to its default. One that is left out stays as it is. */
export interface SetSeriesOptions extends SeriesOptions, SettingChanges {
  /** Who is asking, for the record. By default, the system's user and host. */
  actor?: string;
}

/** What a plan and an approval made now, with this environment, would go by. */
export interface Series extends Required<SeriesSettings> {
  series: string;
  /** Null until the series has a run or a schedule. Its defaults are then shown as a month's. */
  periodLength: PeriodLength | null;
  /** The settings that were set for this series. */
  own: (keyof SeriesSettings)[];
}

const DURATION = z
  .int()
  .positive()
  .max(365 * DAY_MS, 'must be at most 365 days');
const FACTOR = z.number().gt(1, 'must be above 1');

export function listSeries(options: PageOptions & CallOptions = {}): Promise<Page<Series>> {
  checkOptions(options, PAGE_OPTIONS);
  return withConnections(['database'], options, async (connections) => {
    const { items, next } = pageOf(await seriesNames(connections.database), String, options);
    return { items: await Promise.all(items.map((name) => describe(connections, name))), next };
  });
}

export function showSeries(options: SeriesOptions = {}): Promise<Series> {
  checkOptions(options, { series: z.string() });
  const series = seriesFrom(options.series);
  return withConnections(['database'], options, (connections) => describe(connections, series));
}

export function setSeries(options: SetSeriesOptions): Promise<Series> {
  checkOptions(options, {
    series: z.string(),
    actor: z.string(),
    retryGapsMs: z
      .array(DURATION)
      .max(MAX_RETRIES, `may hold at most ${MAX_RETRIES} retries`)
      .nullable(),
    collectionWindowMs: DURATION.nullable(),
    largeTotalFactor: FACTOR.nullable(),
    largeAmountFactor: FACTOR.nullable(),
  });
  const series = seriesFrom(options.series);
  return withAuthority('approver', ['database'], options, async (connections, caller) => {
    await storeSettings(connections.database, series, options, caller.actor);
    await recordAct(connections.database, caller, 'series changed', { series });
    return describe(connections, series);
  });
}

async function describe({ database, settings }: Connections, series: string): Promise<Series> {
  const own = await storedSettings(database, series);
  const length = await lengthOfSeries(database, series);
  return {
    series,
    periodLength: length ?? null,
    ...collectionTerms(own, settings, length ?? 'month'),
    ...DEFAULT_FACTORS,
    ...own,
    own: Object.keys(own) as Series['own'],
  };
}
