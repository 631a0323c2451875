import type { CallOptions } from '../call.js';
import { withConnections } from '../connections.js';
import type { RunName, RunState } from '../domain/run.js';
import { type Stall, findStall } from '../runs/stall.js';

export interface Alerts {
  /** Null until the ledger has met its Stripe account. */
  livemode: boolean | null;
  /** Set when there is work, and no worker can do it. */
  stall: Stall | null;
  /** The latest runs that are paused or halted. */
  stoppedRuns: (RunName & { state: RunState })[];
}

/** What every page of the console warns of. It reads no bill, and calls neither Temporal nor Stripe. */
export function readAlerts(options: CallOptions): Promise<Alerts> {
  return withConnections(['database'], options, async (connections) => {
    const { rows } = await connections.database.query<Omit<Alerts, 'stall'> & { hasWork: boolean }>(
      `SELECT (SELECT livemode FROM billonce.account),
         EXISTS (SELECT FROM billonce.runs WHERE finished_at IS NULL)
           OR EXISTS (SELECT FROM billonce.schedules WHERE NOT paused) AS "hasWork",
         ARRAY(
           SELECT json_build_object('series', series, 'period', period, 'state', state)
           FROM billonce.runs WHERE state IN ('paused', 'halted') AND finished_at IS NULL
           ORDER BY changed_at DESC LIMIT 3
         ) AS "stoppedRuns"`,
    );
    const { livemode = null, hasWork, stoppedRuns = [] } = rows[0] ?? {};
    const stall = hasWork ? await findStall(connections) : undefined;
    return { livemode, stall: stall ?? null, stoppedRuns };
  });
}
