import {
  type CallOptions,
  DEFAULT_PAGE_SIZE,
  PAGE_OPTIONS,
  type Page,
  type PageOptions,
  type Run,
  checkOptions,
  pageFrom,
} from '../call.js';
import { withConnections } from '../connections.js';
import { runLabel } from '../domain/run.js';
import type { Totals } from '../domain/statuses.js';
import { RUN_COLUMNS, type Run as StoredRun } from '../ledger/runs.js';
import { refundedOf, totalsOf } from '../ledger/totals.js';
import type { Queryable } from '../platform/database.js';
import { countPaidAfterSkip } from '../reconciliation/overpayments.js';
import { runNameFrom } from '../runs/run-name.js';
import { type RunStatus, requireRun, stateOfRun } from '../runs/run-status.js';
import { firstTriesPerSecond } from '../runs/status-details.js';
import { workflowLink } from '../runs/workflow.js';

/** Unlike `status`, these read only running totals, and ask neither Temporal nor the vault. */

export interface RunTotals extends Totals {
  run: StoredRun;
  state: RunStatus['state'];
}

export interface RunProgress extends RunTotals {
  refunded: Record<string, number>;
  hasOpenRefunds: boolean;
  paidAfterSkip: number;
  /** Until every bill has had its first try. Null unless they are being tried now. */
  secondsLeft: number | null;
  temporalUiUrl?: string;
}

/** Latest period first. */
export function listRunTotals(options: PageOptions & CallOptions): Promise<Page<RunTotals>> {
  checkOptions(options, PAGE_OPTIONS);
  const { limit = DEFAULT_PAGE_SIZE, after } = options;
  return withConnections(['database'], options, async ({ database }) => {
    const { rows } = await database.query<StoredRun>(
      `SELECT ${RUN_COLUMNS} FROM billonce.runs
       WHERE $1::text IS NULL OR (billonce.period_start(period), id) < (
         SELECT billonce.period_start(period), id FROM billonce.runs WHERE series || ':' || period = $1)
       ORDER BY billonce.period_start(period) DESC, id DESC LIMIT $2`,
      [after, limit + 1],
    );
    const { items, next } = pageFrom(rows, limit, runLabel);
    return { items: await Promise.all(items.map((run) => withTotals(database, run))), next };
  });
}

export function readRunProgress(
  { period, series }: Run,
  options: CallOptions,
): Promise<RunProgress> {
  const name = runNameFrom(period, series);
  return withConnections(['database'], options, async ({ database, settings }) => {
    const run = await requireRun(database, name);
    const totals = await withTotals(database, run);
    const { pending = 0 } = totals.counts;
    const isTrying = run.state === 'active' && pending > 0;
    const rate = isTrying ? await firstTriesPerSecond(database, run) : 0;
    const openRefund = await database.query(
      'SELECT FROM billonce.refunds WHERE run_id = $1 AND due_at IS NOT NULL ORDER BY due_at LIMIT 1',
      [run.id],
    );
    return {
      ...totals,
      refunded: await refundedOf(database, run),
      hasOpenRefunds: openRefund.rowCount === 1,
      paidAfterSkip: await countPaidAfterSkip(database, run),
      secondsLeft: rate > 0 ? Math.ceil(pending / rate) : null,
      temporalUiUrl: workflowLink(settings, run),
    };
  });
}

async function withTotals(database: Queryable, run: StoredRun): Promise<RunTotals> {
  return { run, state: stateOfRun(run), ...(await totalsOf(database, run)) };
}
