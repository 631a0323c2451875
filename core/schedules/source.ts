import { stat } from 'node:fs/promises';
import type { Settings } from '../platform/settings.js';
import { readQuery } from '../sources/sql.js';
import type { Source } from '../sources/types.js';
import type { Schedule } from './schedule.js';
import { sourceOfPeriod } from './source-template.js';

export const NO_SOURCE_URL =
  'The worker has no BILLONCE_SOURCE_URL. Set it where the worker runs, and restart the worker ' +
  '(`billonce down`, then `billonce up`, if it is embedded).';

export function sourceFor(
  { source: template }: Schedule,
  period: string,
  { BILLONCE_SOURCE_URL: url }: Settings,
): Source {
  const source = sourceOfPeriod(template, period);
  if (source.kind === 'file') return source;
  if (url === undefined) throw new Error(NO_SOURCE_URL);
  return { ...source, url };
}

/** Whether there is anything to read yet. Throws where the file is missing or the query fails. */
export async function hasContent(source: Source): Promise<boolean> {
  if (source.kind === 'file') return (await stat(source.path)).size > 0;
  if (source.kind !== 'sql') return true;
  const batches = readQuery(source.url, source.query);
  const { done } = await batches.next();
  await batches.return(undefined);
  return !done;
}
