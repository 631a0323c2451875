import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { STATUSES, type Status } from '../domain/statuses.js';
import type { Run } from '../ledger/runs.js';
import type { Database, Transaction } from '../platform/database.js';
import { csvReport, jsonReport } from './exports.js';
import { inSnapshot, planForWholeRuns } from './snapshot.js';

export const REPORT_FORMATS = ['csv', 'json', 'html'] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

export interface ReportRequest {
  format: ReportFormat;
  /** Which bills a CSV or JSON report lists. The page is always of the whole run. */
  statuses?: readonly Status[];
}

async function* htmlReport(snapshot: Transaction, run: Run): AsyncGenerator<string> {
  const [{ readOverview }, { renderPage }] = await Promise.all([
    import('./overview.js'),
    import('./page/page.js'),
  ]);
  yield renderPage(await readOverview(snapshot, run));
}

const WRITERS = { csv: csvReport, json: jsonReport, html: htmlReport };

/** Writes the run as it stood at one instant, no faster than `out` takes it. */
export function writeReport(
  database: Database,
  run: Run,
  { format, statuses = STATUSES }: ReportRequest,
  out: Writable,
): Promise<void> {
  return inSnapshot(database, async (snapshot) => {
    await planForWholeRuns(snapshot);
    await pipeline(WRITERS[format](snapshot, run, statuses), out);
  });
}
