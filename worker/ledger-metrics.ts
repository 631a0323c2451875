import { Gauge, Registry } from 'prom-client';
import { MAX_COUNTED, webhookQueueStatus } from '../core/notifications/webhook-queue.js';
import type { Database } from '../core/platform/database.js';
import { differencesLeft, metricsOfOpenRuns } from '../core/runs/metrics.js';

const RUN = ['series', 'period'];

/** The ledger as it stands. The registry is new each time, so a run that has ended leaves it. */
export async function readLedgerMetrics(database: Database): Promise<Registry> {
  const runs = await metricsOfOpenRuns(database);
  const differences = await differencesLeft(database);
  const queue = await webhookQueueStatus(database);

  const registry = new Registry();
  const gauge = (name: string, help: string, labelNames: string[] = []): Gauge =>
    new Gauge({ name: `billonce_${name}`, help, labelNames, registers: [registry] });

  const bills = gauge('bills', "An open run's bills, by status", [...RUN, 'status']);
  const states = gauge('run_state', '1 for the state that an open run is in', [...RUN, 'state']);
  const overdue = gauge('oldest_overdue_seconds', "An active run's longest wait for a turn", RUN);
  const unknown = gauge('oldest_unknown_seconds', 'The longest a charge has gone unanswered', RUN);
  for (const { series, period, state, counts, overdueSeconds, unknownSeconds } of runs) {
    const run = { series, period };
    for (const [status, count] of Object.entries(counts)) bills.set({ ...run, status }, count);
    states.set({ ...run, state }, 1);
    overdue.set(run, overdueSeconds);
    unknown.set(run, unknownSeconds);
  }

  const left = gauge('differences', 'Differences that the latest reconciliation left', RUN);
  for (const { remaining, ...run } of differences) left.set(run, remaining);

  gauge('outbox_notifications', `Undelivered, counted up to ${MAX_COUNTED}`).set(queue.waiting);
  gauge('outbox_oldest_seconds', 'Age of the oldest undelivered').set(queue.oldestSeconds);
  return registry;
}
