import { resolve } from 'node:path';
import { z } from 'zod';
import type { Requested } from '../approvals/requests.js';
import {
  type CallOptions,
  PAGE_OPTIONS,
  type Page,
  type PageOptions,
  checkOptions,
  checkRequired,
  pageOf,
} from '../call.js';
import { type Connections, EVERY_SERVICE, type Service, withConnections } from '../connections.js';
import { currencyProblem } from '../domain/currencies.js';
import { LAST_DAY, WEEKDAYS } from '../domain/option-values.js';
import type { RunName } from '../domain/run.js';
import { type Override, refuseFuturePeriod } from '../plans/guards.js';
import { OVERRIDE_OPTIONS, READ_OPTIONS, withLayoutLoaded } from '../plans/options.js';
import { Refusal } from '../platform/errors.js';
import { readSettings } from '../platform/settings.js';
import { runNameFrom, seriesFrom } from '../runs/run-name.js';
import { type Stall, findStall } from '../runs/stall.js';
import { refuseOtherLength } from '../series/settings.js';
import type { SeriesOptions } from '../series/use-cases.js';
import type { ReadOptions, Source } from '../sources/types.js';
import { recordAct } from '../users/audit-events.js';
import { type Authority, type Caller, withAuthority } from '../users/authority.js';
import { type Timing, canonicalTimeZone, lastBillingTime, lengthOf } from './calendar.js';
import type { ScheduleCeiling } from './ceiling.js';
import { checkNewSchedule, findSample } from './check.js';
import { importSchedulesIfAny } from './import.js';
import * as queries from './queries.js';
import type { Schedule, StoredSchedule } from './schedule.js';
import * as commit from './schedules.js';
import { type SourceTemplate, templateProblem } from './source-template.js';
import { type PeriodStatus, type ScheduleStatus, scheduleStatus } from './status.js';

export interface StopOptions extends SeriesOptions {
  /** Who is asking, for the record. By default, the system's user and host. */
  actor?: string;
}

export interface ScheduleOptions extends SeriesOptions {
  timing: Timing;
  reading?: ReadOptions;
  batched?: boolean;
  /** Skips a period whose source has no rows, in place of waiting for them. */
  allowEmpty?: boolean;
  /** The most that it approves by itself in a period. Without one, each plan waits for approval. */
  ceiling?: ScheduleCeiling;
}

export interface TriggerOptions extends SeriesOptions {
  /** By default, that of the last billing time. */
  period?: string;
  /** With a guard lifted, the plan waits for approval. */
  guards?: Partial<Record<Override, boolean>>;
  /** Called once the period is known, before the wait for a worker. */
  onPeriod?: (run: RunName) => void;
}

/** Reading and stopping start no worker, and work with Temporal down. */
const LEDGER_ONLY: Service[] = ['database'];
const SERIES = { series: z.string() };
const STOP_OPTIONS = { ...SERIES, actor: z.string() };
const CLOCK = z.strictObject({
  hour: z.int().min(0).max(23),
  minute: z.int().min(0).max(59),
  timeZone: z.string(),
  bills: z.enum(['arrears', 'advance']),
});
const TIMING = z.discriminatedUnion('every', [
  CLOCK.extend({ every: z.literal('month').optional(), day: z.int().min(1).max(LAST_DAY) }),
  CLOCK.extend({ every: z.literal('week'), day: z.int().min(1).max(WEEKDAYS.length) }),
  CLOCK.extend({
    every: z.literal('day'),
    day: z.undefined('a daily schedule has none').optional(),
  }),
]);
const SOURCE = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('file'), path: z.string() }),
  z.strictObject({ kind: z.literal('sql'), query: z.string() }),
]);
const CURRENCY = z.string().refine((code) => code === code.toLowerCase() && !currencyProblem(code));

/** The warnings say what could not be checked. */
export function createSchedule(
  source: SourceTemplate,
  options: ScheduleOptions,
): Promise<ScheduleStatus & Requested & { warnings: string[] }> {
  const schedule = scheduleFrom(source, options);
  return changeSchedules('operator', EVERY_SERVICE, options, async (connections, caller) => {
    const warnings = await checkNewSchedule(connections, schedule);
    const requested = await commit.createSchedule(connections, schedule, caller);
    return { ...(await statusOfSeries(connections, schedule.series)), warnings, ...requested };
  });
}

/** The source that `createSchedule` would check, if it has rows yet. It needs no service. */
export async function sampleOfSchedule(
  source: SourceTemplate,
  options: ScheduleOptions,
): Promise<Source | undefined> {
  const sample = await findSample(scheduleFrom(source, options), readSettings(options.environment));
  return sample?.source;
}

/** `stall` is set when a schedule is active and no worker would fire it. */
export function listSchedules(
  options: PageOptions & CallOptions = {},
): Promise<Page<ScheduleStatus> & { stall: Stall | null }> {
  checkOptions(options, PAGE_OPTIONS);
  return withConnections(LEDGER_ONLY, options, async (connections) => {
    await importIfPending(connections, options);
    const { database } = connections;
    const all = await queries.listSchedules(database);
    const page = pageOf(all, ({ series }) => series, options);
    const items = await Promise.all(page.items.map((one) => scheduleStatus(database, one)));
    const stall = all.some(({ paused }) => !paused) ? await findStall(connections) : undefined;
    return { ...page, items, stall: stall ?? null };
  });
}

export function pauseSchedule(options: StopOptions = {}): Promise<ScheduleStatus> {
  checkOptions(options, STOP_OPTIONS);
  const series = seriesFrom(options.series);
  return changeSchedules('stop', LEDGER_ONLY, options, async (connections, caller) => {
    await commit.pauseSchedule(connections, series, caller.actor);
    await recordAct(connections.database, caller, 'schedule paused', { series });
    return statusOfSeries(connections, series);
  });
}

export function resumeSchedule(options: SeriesOptions = {}): Promise<ScheduleStatus> {
  checkOptions(options, SERIES);
  const series = seriesFrom(options.series);
  return changeSchedules('operator', EVERY_SERVICE, options, async (connections, caller) => {
    await commit.resumeSchedule(connections, series);
    await recordAct(connections.database, caller, 'schedule resumed', { series });
    return statusOfSeries(connections, series);
  });
}

export function triggerSchedule(
  options: TriggerOptions = {},
): Promise<PeriodStatus & { series: string }> {
  checkOptions(options, {
    ...SERIES,
    period: z.string(),
    guards: z.strictObject(OVERRIDE_OPTIONS).partial(),
    onPeriod: z.function(),
  });
  const { guards = {} } = options;
  const series = seriesFrom(options.series);
  const given = options.period === undefined ? undefined : runNameFrom(options.period).period;
  if (given) refuseFuturePeriod(given, guards);
  return changeSchedules('operator', EVERY_SERVICE, options, async (connections, caller) => {
    const schedule = await commit.requireSchedule(connections.database, series);
    const period = given ?? lastPeriodDue(schedule);
    await refuseOtherLength(connections.database, { series, period });
    options.onPeriod?.({ series, period });
    await recordAct(connections.database, caller, 'schedule triggered', { series, period });
    await commit.triggerSchedule(connections, { series, period }, guards, caller.user?.email);

    const { periods } = await scheduleStatus(connections.database, schedule);
    const status = periods.find((each) => each.period === period);
    if (!status) throw new Error(`The firing was ended before it took up ${period}.`);
    return { series, ...status };
  });
}

export async function deleteSchedule(
  options: StopOptions = {},
): Promise<{ series: string; deleted: true }> {
  checkOptions(options, STOP_OPTIONS);
  const series = seriesFrom(options.series);
  const { ceiling } = await changeSchedules('operator', LEDGER_ONLY, options, ({ database }) =>
    commit.requireSchedule(database, series),
  );
  await withAuthority(
    'operator',
    ceiling ? ['database', 'vault'] : LEDGER_ONLY,
    options,
    async (connections, caller) => {
      await commit.deleteSchedule(connections, series, caller.actor);
      await recordAct(connections.database, caller, 'schedule deleted', { series });
    },
  );
  return { series, deleted: true };
}

function scheduleFrom(template: SourceTemplate, options: ScheduleOptions): Schedule {
  checkRequired({ ...options, source: template }, { source: SOURCE, timing: z.object({}) });
  checkOptions(options, {
    ...SERIES,
    timing: TIMING,
    reading: READ_OPTIONS,
    batched: z.boolean(),
    allowEmpty: z.boolean(),
    ceiling: z.record(CURRENCY, z.int().positive()),
  });
  const { timing, reading, batched = false, allowEmpty, ceiling } = options;
  const timeZone = canonicalTimeZone(timing.timeZone);
  if (timeZone === undefined) {
    const advice = 'Give UTC or the name of a zone, such as America/New_York.';
    throw new Refusal(`"${timing.timeZone}" is not a time zone. ${advice}`, [], 'invalid_options');
  }
  // A worker reads the file, from another working directory.
  const source =
    template.kind === 'file' ? { ...template, path: resolve(template.path) } : template;
  const problem = templateProblem(source, lengthOf(timing));
  if (problem) throw new Refusal(problem, [], 'invalid_options');
  const series = seriesFrom(options.series);
  return {
    series,
    timing: { ...timing, timeZone },
    source,
    options: withLayoutLoaded(reading),
    batched,
    allowEmpty,
    ceiling,
  };
}

function changeSchedules<Result>(
  authority: Authority,
  needs: readonly Service[],
  options: CallOptions,
  work: (connections: Connections, caller: Caller) => Promise<Result>,
): Promise<Result> {
  return withAuthority(authority, needs, options, async (connections, caller) => {
    await importIfPending(connections, options);
    return work(connections, caller);
  });
}

/** The first call after an upgrade from 0.1.0 needs Temporal too, to import its schedules. */
async function importIfPending({ database }: Connections, options: CallOptions): Promise<void> {
  if (!(await queries.isImportPending(database))) return;
  // The token has been judged already, and a pause must get past a dead one here too.
  await withConnections(
    ['database', 'temporal'],
    options,
    (connections) => importSchedulesIfAny(connections),
    { isStop: true },
  );
}

async function statusOfSeries({ database }: Connections, series: string): Promise<ScheduleStatus> {
  return scheduleStatus(database, await commit.requireSchedule(database, series));
}

/** A period from before the schedule may have been billed some other way, so it must be named. */
function lastPeriodDue({ timing, createdAt }: StoredSchedule): string {
  const { period, dueMs } = lastBillingTime(timing, Date.now());
  if (dueMs >= createdAt.getTime()) return period;
  throw new Refusal(
    `No period has fallen due since the schedule was created. Name one, as in --period ${period}.`,
  );
}
