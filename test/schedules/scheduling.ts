import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { scheduleStatus } from '../../runs/schedule-status.js';
import {
  createSchedule,
  requireSchedule,
  scheduleIdOf,
  triggerSchedule,
} from '../../runs/schedules.js';
import { startBilling } from '../support/billing.js';
import { waitUntil } from '../support/wait.js';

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
    create({ series = 'monthly', ceiling, ...timing } = {}) {
      created.push(series);
      return createSchedule(connections, {
        series,
        timing: { day: 1, hour: 0, minute: 0, timeZone: 'UTC', bills: 'advance', ...timing },
        source: { kind: 'file', path: join(billing.folder, '{period}.csv') },
        options: {},
        batched: true,
        ceiling,
      });
    },
    /** Has Temporal fire for every scheduled time in a span, as it does after an outage. */
    async backfill(start, end, series) {
      const { spec, info } = await handle(series).describe();
      if (spec.startAt) {
        await handle(series).update((was) => ({
          ...was,
          spec: { ...was.spec, startAt: undefined },
        }));
      }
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
      const schedule = await requireSchedule(connections, name.series);
      await triggerSchedule(connections, schedule, { period: name.period, guards });
      return scheduling.month(name);
    },
    months: async (series = 'monthly', nowMs) =>
      (await scheduleStatus(database, await requireSchedule(connections, series), nowMs)).months,
    month: async ({ series, period }) =>
      (await scheduling.months(series)).find((month) => month.period === period),
    planIds: async () =>
      (await database.query('SELECT id FROM billonce.plans')).rows.map(({ id }) => id),
  };
  return scheduling;
}
