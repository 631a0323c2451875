import { z } from 'zod';
import {
  type CallOptions,
  PAGE_OPTIONS,
  type Page,
  type PageOptions,
  checkOptions,
  pageOf,
} from '../call.js';
import { withConnections } from '../connections.js';
import { runLabel } from '../domain/run.js';
import * as ledger from '../ledger/runs.js';
import { type WaitingPlan, plansAwaitingApproval } from '../plans/waiting-plans.js';
import { listSchedules } from '../schedules/queries.js';
import { type PeriodStatus, isRecent, periodsNeedingOperator } from '../schedules/status.js';
import { seriesFilterFrom } from './run-name.js';
import { type RunStatus, statusOf } from './run-status.js';
import { type Stall, findStall } from './stall.js';

export interface SeriesFilter extends CallOptions {
  /** By default, every series. */
  series?: string;
}

export interface PendingWork {
  awaitingApproval: WaitingPlan[];
  /** Each schedule's latest period, and those of the last four weeks, that have not been billed. */
  unbilledPeriods: (PeriodStatus & { series: string })[];
  /** Set when a schedule is active and no worker would fire it. */
  stall: Stall | null;
}

export function listRuns(options: SeriesFilter & PageOptions = {}): Promise<Page<RunStatus>> {
  checkOptions(options, { series: z.string(), ...PAGE_OPTIONS });
  const series = seriesFilterFrom(options.series);
  return withConnections(['database'], options, async (connections) => {
    const runs = await ledger.listRuns(connections.database, series);
    const { items, next } = pageOf(runs, runLabel, options);
    return { items: await Promise.all(items.map((run) => statusOf(connections, run))), next };
  });
}

export function pendingWork(options: SeriesFilter = {}): Promise<PendingWork> {
  checkOptions(options, { series: z.string() });
  const series = seriesFilterFrom(options.series);
  const inSeries = (item: { series: string }): boolean => (series ?? item.series) === item.series;
  return withConnections(['database'], options, async (connections) => {
    const { database } = connections;
    const schedules = (await listSchedules(database)).filter(inSeries);
    const isScheduled = schedules.some(({ paused }) => !paused);
    // An old period may have been left out on purpose, and must not raise the alarm for ever.
    const periods = (await periodsNeedingOperator(database)).filter((late) =>
      schedules.some((each) => each.series === late.series && isRecent(each, late.period)),
    );
    return {
      awaitingApproval: await plansAwaitingApproval(database, { series }),
      unbilledPeriods: periods.filter(({ outcome }) => outcome !== 'waiting'),
      stall: (isScheduled ? await findStall(connections) : undefined) ?? null,
    };
  });
}
