import type { ScheduleDescription } from '@temporalio/client';
import { z } from 'zod';
import type { Connections } from '../connections.js';
import { LAST_DAY } from '../domain/option-values.js';
import { canonicalSeries } from '../domain/run.js';
import { inTransaction } from '../platform/database.js';
import { canonicalTimeZone, lastBillingTime } from './calendar.js';
import { FIRING_WORKFLOW, isFiringOpen, scheduleIdOf, seriesInTemporal } from './firing.js';
import { insertSchedule, isImportPending, takePendingImport } from './queries.js';
import type { Schedule } from './schedule.js';
import { describeTemporalSchedule } from './temporal-schedule.js';

/** The argument that 0.1.0 gave its Temporal Schedules. */
const legacySchedule = z.object({
  series: z.string().refine((series) => canonicalSeries(series) === series),
  timing: z.object({
    day: z.int().min(1).max(LAST_DAY),
    hour: z.int().min(0).max(23),
    minute: z.int().min(0).max(59),
    timeZone: z.string().refine((name) => canonicalTimeZone(name) !== undefined),
    bills: z.enum(['arrears', 'advance']),
  }),
  source: z.union([
    z.object({ kind: z.literal('file'), path: z.string() }),
    z.object({ kind: z.literal('sql'), query: z.string() }),
  ]),
  options: z.looseObject({}),
  batched: z.boolean(),
  ceiling: z.record(z.string(), z.int()).optional(),
});

/**
 * Copies 0.1.0's schedules from Temporal into a ledger that 0.1.0 made. This trusts Temporal, so it
 * happens once, and takes nothing that was written there after the upgrade.
 */
export async function importSchedules(connections: Connections): Promise<void> {
  if (!(await isImportPending(connections.database))) return;
  const client = await connections.temporal();
  await inTransaction(connections.database, async (transaction) => {
    const upgradedAt = await takePendingImport(transaction);
    if (upgradedAt === undefined) return;
    for (const series of await seriesInTemporal(connections)) {
      const found = await describeTemporalSchedule(client, scheduleIdOf(connections, series));
      if (typeof found !== 'object') continue;
      const schedule = legacyScheduleIn(found);
      const { createdAt, lastUpdatedAt = createdAt } = found.info;
      if (schedule?.series !== series || lastUpdatedAt > upgradedAt) continue;
      const activeSince = await activeSinceOf(connections, schedule, found);
      const { paused } = found.state;
      await insertSchedule(transaction, schedule, { paused, createdAt, activeSince });
    }
  });
}

/** A command may have another task queue than the workers, so finding nothing leaves the import to them. */
export async function importSchedulesIfAny(connections: Connections): Promise<void> {
  if ((await seriesInTemporal(connections)).length > 0) await importSchedules(connections);
}

export function legacyScheduleIn({ action }: ScheduleDescription): Schedule | undefined {
  if (action.workflowType !== FIRING_WORKFLOW) return undefined;
  return legacySchedule.safeParse(action.args?.[0]).data;
}

/**
 * Temporal does not say when a schedule was paused, so a period that 0.1.0 left unbilled stays so.
 * The exception is one whose firing is still open, waiting for a worker.
 */
async function activeSinceOf(
  connections: Connections,
  { timing }: Schedule,
  { info }: ScheduleDescription,
): Promise<Date> {
  const times = [Date.now()];
  for (const { scheduledAt, action } of info.recentActions) {
    if (!(await isFiringOpen(connections, action.workflow.workflowId))) continue;
    times.push(lastBillingTime(timing, scheduledAt.getTime()).dueMs - 1);
  }
  return new Date(Math.min(...times));
}
