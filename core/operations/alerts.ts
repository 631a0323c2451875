import type { CallOptions } from '../call.js';
import { withConnections } from '../connections.js';
import type { RunName, RunState } from '../domain/run.js';
import { type Stall, findStall } from '../runs/stall.js';

type OpenRun = RunName & { state: RunState };

export interface Alerts {
  /** Null until the ledger has met its Stripe account. */
  livemode: boolean | null;
  /** Set when there is work, and no worker can do it. */
  stall: Stall | null;
  /** The latest runs that are paused or halted. */
  stoppedRuns: OpenRun[];
}

const STOPS_SHOWN = 3;

/** What every page of the console warns of. It reads no bill, and calls neither Temporal nor Stripe. */
export function readAlerts(options: CallOptions): Promise<Alerts> {
  return withConnections(['database'], options, async (connections) => {
    const { rows } = await connections.database.query<{
      livemode: boolean | null;
      isScheduled: boolean;
      openRuns: OpenRun[];
    }>(
      `SELECT (SELECT livemode FROM billonce.account),
         EXISTS (SELECT FROM billonce.schedules WHERE NOT paused) AS "isScheduled",
         ARRAY(
           SELECT json_build_object('series', series, 'period', period, 'state', state)
           FROM billonce.runs
           WHERE finished_at IS NULL
             OR (SELECT min(due_at) FROM billonce.refunds WHERE run_id = runs.id) IS NOT NULL
           ORDER BY changed_at DESC
         ) AS "openRuns"`,
    );
    const { livemode = null, isScheduled, openRuns = [] } = rows[0] ?? {};
    const hasWork = isScheduled === true || openRuns.length > 0;
    const stopped = openRuns.filter(({ state }) => state === 'paused' || state === 'halted');
    return {
      livemode,
      stall: (hasWork ? await findStall(connections, ...openRuns) : undefined) ?? null,
      stoppedRuns: stopped.slice(0, STOPS_SHOWN),
    };
  });
}
