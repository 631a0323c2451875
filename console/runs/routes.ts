import type { ReportFormat } from '../../core/domain/option-values.js';
import type { Status } from '../../core/domain/statuses.js';
import { readRunProgress, report } from '../../core/index.js';
import { type Download, type Route, type Visit, get, post } from '../route.js';
import { confirmOrAct } from './acts/confirm.js';
import { billsPage } from './bills.js';
import { commandPage, sendCommand } from './commands.js';
import { runsPage } from './list.js';
import { runPage } from './run.js';
import { RUN_ROUTE, entryOf, inPlainWords, runOf } from './visit.js';

const CONTENT_TYPES: Record<ReportFormat, string> = {
  csv: 'text/csv; charset=utf-8',
  json: 'application/json',
  html: 'text/html; charset=utf-8',
};

async function download(visit: Visit): Promise<Download> {
  const { params, query, call } = visit;
  const contentType = entryOf(CONTENT_TYPES, params.format);
  const format = params.format as ReportFormat;
  const { run } = await readRunProgress(runOf(visit), call);
  // The library checks these.
  const statuses =
    format !== 'html' && query.has('status') ? (query.getAll('status') as Status[]) : undefined;
  return {
    filename: `${run.series}-${run.period}.${format}`,
    contentType,
    write: (send) => report(run, send, { ...call, format, statuses }),
  };
}

export const routes: Route[] = [
  get('/runs', 'viewer', runsPage),
  get(RUN_ROUTE, 'viewer', runPage),
  get(`${RUN_ROUTE}/bills`, 'viewer', billsPage),
  get(`${RUN_ROUTE}/report/:format`, 'viewer', download),
  get(`${RUN_ROUTE}/command/:command`, 'operator', commandPage),
  post(`${RUN_ROUTE}/command/:command`, 'operator', sendCommand),
  post(`${RUN_ROUTE}/act/:act`, 'operator', confirmOrAct),
].map(inPlainWords);
