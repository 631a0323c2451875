import { pipeline } from 'node:stream/promises';
import { renderToString } from 'preact-render-to-string';
import { z } from 'zod';
import { type CallOptions, checkOptions, checkRequired } from '../call.js';
import { withConnections } from '../connections.js';
import { REPORT_FORMATS, type ReportFormat } from '../domain/option-values.js';
import { inertJson, plain } from '../platform/inert-text.js';
import { csvLines, withoutSecrets } from '../reports/exports.js';
import { Head } from '../reports/page/page.js';
import { inSnapshot, planForWholeRuns } from '../reports/snapshot.js';
import { type ReportReader, formatOf, writeWholeFile } from '../reports/write-report.js';
import { missingPlan } from './missing-plan.js';
import { LINE_COLUMNS, type PlanLine, planLines } from './plan-lines.js';
import { type Plan, findPlan } from './review.js';

export interface ExportPlanOptions extends CallOptions {
  /** By default, that of the file's extension, or else CSV. */
  format?: ReportFormat;
}

type Writer = (plan: Plan, pages: AsyncIterable<PlanLine[]>) => AsyncGenerator<string>;

const WRITERS: Record<ReportFormat, Writer> = {
  async *csv(_plan, pages) {
    yield csvLines([[...LINE_COLUMNS]], LINE_COLUMNS);
    for await (const lines of pages) yield csvLines(lines.map(cellsOf), LINE_COLUMNS);
  },

  async *json({ id, series, period }, pages) {
    yield inertJson({ planId: id, series, period, lines: [] }).slice(0, -']}'.length);
    let separator = '\n';
    for await (const lines of pages) {
      yield separator + lines.map((line) => inertJson(withoutSecrets(line))).join(',\n');
      separator = ',\n';
    }
    yield '\n]}\n';
  },

  async *html({ id, series, period, source }, pages) {
    const title = `Plan ${id} for ${period} (series ${series})`;
    const heading = (
      <header>
        <div>
          <h1>{title}</h1>
          <p class="lead">From {plain(source)}. A plan moves no money until it is approved.</p>
        </div>
      </header>
    );
    const headings = LINE_COLUMNS.map((name) => <th>{name.replace('_', ' ')}</th>);
    yield `<!doctype html>\n<html lang="en">${renderToString(<Head title={title} />)}<body>`;
    yield `${renderToString(heading)}<main><section><div class="table"><table>`;
    yield `<thead>${renderToString(<tr>{headings}</tr>)}</thead><tbody>\n`;
    for await (const lines of pages) {
      const rows = lines.map((line) => (
        <tr>
          {cellsOf(line).map((text) => (
            <td>{plain(text ?? '')}</td>
          ))}
        </tr>
      ));
      yield `${renderToString(<>{rows}</>)}\n`;
    }
    yield '</tbody></table></div></section></main></body></html>\n';
  },
};

export function exportPlan(
  planId: string,
  to: string | ReportReader,
  options: ExportPlanOptions = {},
): Promise<void> {
  checkRequired({ to }, { to: z.union([z.string(), z.function()]) });
  checkOptions(options, { format: z.enum(REPORT_FORMATS) });
  const { format = formatOf(typeof to === 'string' ? to : '') } = options;
  return withConnections(['database'], options, ({ database }) =>
    inSnapshot(database, async (snapshot) => {
      await planForWholeRuns(snapshot);
      const plan = await findPlan(snapshot, planId);
      if (plan === undefined) throw await missingPlan(snapshot, planId);
      const text = WRITERS[format](plan, planLines(snapshot, planId));
      await (typeof to === 'string' ? writeWholeFile(to, (out) => pipeline(text, out)) : to(text));
    }),
  );
}

function cellsOf(line: PlanLine): (string | null)[] {
  return LINE_COLUMNS.map((column) => line[column]);
}
