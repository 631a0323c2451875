import { isDeepStrictEqual } from 'node:util';
import type { CallOptions } from '../call.js';
import { DEFAULT_SERIES } from '../domain/run.js';
import type { Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { seriesFilterFrom } from '../runs/run-name.js';
import { openTable } from '../sources/open-table.js';
import type { ReadOptions, Source } from '../sources/types.js';
import { withAuthority } from '../users/authority.js';

interface LayoutOptions extends CallOptions {
  series?: string;
}

/** Keeps how this source was read, in place of what the series had. */
export async function rememberLayout(
  source: Source,
  reading: ReadOptions,
  options: LayoutOptions,
): Promise<void> {
  const header = await headerOf(source, reading);
  await withAuthority('operator', ['database'], options, ({ database }) =>
    database.query(
      `INSERT INTO billonce.series_layouts (series, header, reading) VALUES ($1, $2, $3)
       ON CONFLICT (series) DO UPDATE SET header = $2, reading = $3`,
      [seriesOf(options), JSON.stringify(header), reading],
    ),
  );
}

/** Answers about one export could misread another's amounts, so the columns must be the same. */
export async function recallLayout(
  source: Source,
  options: LayoutOptions,
): Promise<ReadOptions | undefined> {
  const { rows } = await withAuthority('operator', ['database'], options, ({ database }) =>
    database.query<{ header: string[] | null; reading: ReadOptions }>(
      'SELECT header, reading FROM billonce.series_layouts WHERE series = $1',
      [seriesOf(options)],
    ),
  );
  const [kept] = rows;
  if (!kept?.header) return undefined;
  const isSame = isDeepStrictEqual(await headerOf(source, kept.reading), kept.header);
  return isSame ? kept.reading : undefined;
}

/** A wrong answer may be why a plan was turned down, so the series' next file is asked about afresh. */
export async function forgetLayout(database: Queryable, series: string): Promise<void> {
  await database.query('DELETE FROM billonce.series_layouts WHERE series = $1', [series]);
}

function seriesOf({ series }: LayoutOptions): string {
  return seriesFilterFrom(series) ?? DEFAULT_SERIES;
}

/** Null if the source cannot be read in this way. */
async function headerOf(source: Source, reading: ReadOptions): Promise<readonly string[] | null> {
  try {
    for await (const { header } of openTable(source, reading)) return header;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
  return null;
}
