import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { scheduleIdOf } from '../../../core/schedules/firing.js';
import {
  createSchedule,
  requireSchedule,
  triggerSchedule,
} from '../../../core/schedules/schedules.js';
import { scheduleStatus } from '../../../core/schedules/status.js';
import { syncSchedules } from '../../../core/schedules/sync.js';
import { startBilling } from '../../support/billing.js';
import { waitUntil } from '../../support/wait.js';

/** The vault's ceilings cover only months near today. */
export function monthsAgo(count) {
  const now = new Date();
  const first = new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - count));
  return { series: 'monthly', period: first.toISOString().slice(0, 7) };
}

/** An installation whose schedule, once created, bills each month on its 1st from PERIOD.csv. */
export async function startScheduling(options) {
  const billing = await startBilling(options);
  const { connections, temporal, database } = billing;
  const handle = (series = 'monthly') =>
    temporal.schedule.getHandle(scheduleIdOf(connections, series));
  const created = ['monthly'];
  onTestFinished(() => Promise.allSettled(created.map((series) => handle(series).delete())));

  const scheduling = {
    ...billing,
    handle,
    write: ({ period }, rows) => billing.csv(rows, `${period}.csv`),
    definition: ({ series = 'monthly', ceiling, ...timing } = {}) => ({
      series,
      timing: { day: 1, hour: 0, minute: 0, timeZone: 'UTC', bills: 'advance', ...timing },
      source: { kind: 'file', path: join(billing.folder, '{period}.csv') },
      options: {},
      batched: true,
      ceiling,
    }),
    create(given) {
      const schedule = scheduling.definition(given);
      created.push(schedule.series);
      return createSchedule(connections, schedule);
    },
    /** As if the schedule had been active since just before this month fell due. */
    activeSince: ({ series, period }) =>
      database.query(
        `UPDATE billonce.schedules SET active_since = least(active_since, $2) WHERE series = $1`,
        [series, new Date(Date.parse(`${period}-01`) - 1000)],
      ),
    /** What a worker process does as it starts, and then at every poll interval. */
    sync: () =>
      syncSchedules(connections, (error) => {
        throw error;
      }),
    /** The month, once it has this outcome. */
    reaches: (name, outcome) =>
      waitUntil(async () => {
        const month = await scheduling.month(name);
        return month?.outcome === outcome && month;
      }, `${name.period} is ${outcome}`),
    /** Has Temporal fire for every scheduled time in a span, as it does after an outage. */
    async backfill(start, end, series = 'monthly') {
      const { info } = await handle(series).describe();
      const period = new Date(new Date(start).getTime() + 1000).toISOString().slice(0, 7);
      await scheduling.activeSince({ series, period });
      await handle(series).backfill({ start: new Date(start), end: new Date(end) });
      return waitUntil(async () => {
        const { numActionsTaken, recentActions } = (await handle(series).describe()).info;
        const count = numActionsTaken - info.numActionsTaken;
        return count > 0 && recentActions.slice(-count);
      });
    },
    /** The month's first scheduled firing. */
    fire: ({ period }) =>
      scheduling.backfill(Date.parse(`${period}-01`) - 1000, `${period}-01T00:30Z`),
    results: (firings) =>
      Promise.all(
        firings.map(({ action }) =>
          temporal.workflow.getHandle(action.workflow.workflowId).result(),
        ),
      ),
    async fired(name) {
      await scheduling.results(await scheduling.fire(name));
      return scheduling.month(name);
    },
    async trigger(name, guards = {}) {
      await triggerSchedule(connections, name, guards);
      return scheduling.month(name);
    },
    months: async (series = 'monthly', nowMs) =>
      (await scheduleStatus(database, await requireSchedule(database, series), nowMs)).periods,
    month: async ({ series, period }) =>
      (await scheduling.months(series)).find((month) => month.period === period),
    planIds: async () =>
      (await database.query('SELECT id FROM billonce.plans')).rows.map(({ id }) => id),
  };
  return scheduling;
}
