import type { CallOptions, Run } from '../call.js';
import { withConnections } from '../connections.js';
import { type Contact, withContacts } from '../ledger/customers.js';
import { type RefundReport, reportRefunds } from '../refunds/report.js';
import type { RefundException } from '../refunds/views.js';
import { runNameFrom } from '../runs/run-name.js';
import { requireRun } from '../runs/run-status.js';
import { type Overview, readOverview } from './overview.js';
import { inSnapshot, planForWholeRuns } from './snapshot.js';

export interface RunOverview extends Overview {
  refunds: Pick<RefundReport, 'counts' | 'totals'> & { exceptions: (RefundException & Contact)[] };
}

/** The HTML report's figures, and the run's refunds. It reads the whole run, which can take seconds. */
export function readRunOverview(
  { period, series }: Run,
  options: CallOptions,
): Promise<RunOverview> {
  const name = runNameFrom(period, series);
  return withConnections(['database'], options, ({ database }) =>
    inSnapshot(database, async (snapshot) => {
      const run = await requireRun(snapshot, name);
      await planForWholeRuns(snapshot);
      const refunds = await reportRefunds(snapshot, run, [{ run, keys: null, part: null }]);
      const exceptions = await withContacts(snapshot, refunds.exceptions);
      return { ...(await readOverview(snapshot, run)), refunds: { ...refunds, exceptions } };
    }),
  );
}
