import { Command } from 'commander';
import {
  type Connections,
  EVERY_SERVICE,
  type Service,
  withConnections,
} from '../../core/connections.js';
import { DEFAULT_SERIES } from '../../core/domain/run.js';
import {
  type GuardOptions,
  OVERRIDES,
  OVERRIDE_NAMES,
  refuseFuturePeriod,
} from '../../core/plans/guards.js';
import { Refusal } from '../../core/platform/errors.js';
import { readSettings } from '../../core/platform/settings.js';
import { runNameFrom, seriesFrom } from '../../core/runs/run-name.js';
import { findStall } from '../../core/runs/stall.js';
import { lastBillingTime } from '../../core/schedules/calendar.js';
import { checkNewSchedule } from '../../core/schedules/check.js';
import { importSchedules } from '../../core/schedules/import.js';
import { isImportPending } from '../../core/schedules/queries.js';
import type { StoredSchedule } from '../../core/schedules/schedule.js';
import {
  createSchedule,
  deleteSchedule,
  pauseSchedule,
  requireSchedule,
  resumeSchedule,
  triggerSchedule,
} from '../../core/schedules/schedules.js';
import { scheduleStatus, scheduleStatuses } from '../../core/schedules/status.js';
import { ExitCode } from '../exit-code.js';
import { listLines, monthLines, scheduleLines } from '../output/schedule.js';
import { print, printJson, say } from '../output/terminal.js';
import type { RunFlags } from '../run-options.js';
import { type ScheduleFlags, addScheduleOptions, scheduleFrom } from '../schedule-options.js';

/** Reading and stopping start no worker, and work with Temporal down. */
const LEDGER_ONLY: Service[] = ['database'];

export const command = new Command('schedule');

addScheduleOptions(subcommand('create', 'Check a source, and bill it every month')).action(
  async (file: string | undefined, flags: ScheduleFlags & RunFlags) => {
    const schedule = scheduleFrom(file, flags, readSettings());
    await withSchedules(EVERY_SERVICE, async (connections) => {
      const warnings = await checkNewSchedule(connections, schedule);
      await createSchedule(connections, schedule);
      for (const warning of warnings) say(warning, 'yellow');
      await show(connections, schedule.series, flags.json);
    });
  },
);

command
  .command('list', { isDefault: true })
  .description("Show each schedule, its next billing times and each month's outcome")
  .option('--json', 'print one JSON document')
  .action(({ json }: Pick<RunFlags, 'json'>) =>
    withSchedules(LEDGER_ONLY, async (connections) => {
      const schedules = await scheduleStatuses(connections.database);
      const isAnyActive = schedules.some(({ paused }) => !paused);
      const stall = isAnyActive ? await findStall(connections) : undefined;
      if (json) printJson({ schedules, stall: stall ?? null });
      else for (const line of listLines(schedules, stall)) print(line);
      const months = schedules.flatMap((schedule) => schedule.months);
      if (stall || months.some(({ personNeeded }) => personNeeded)) {
        process.exitCode = ExitCode.personNeeded;
      }
    }),
  );

subcommand('pause', 'Plan no more months until resume; runs that have started go on').action(
  (flags: RunFlags) => changeAndShow(LEDGER_ONLY, pauseSchedule, flags),
);

subcommand('resume', 'Bill again from the next billing time').action((flags: RunFlags) =>
  changeAndShow(EVERY_SERVICE, resumeSchedule, flags),
);

const trigger = subcommand('trigger', 'Do now what the schedule does at a billing time')
  .option('--period <month>', 'the month to bill (default: that of the last billing time)')
  .action(async (flags: RunFlags & GuardOptions & { period?: string }) => {
    const series = seriesFrom(flags.series);
    const given = flags.period === undefined ? undefined : runNameFrom(flags.period).period;
    const guards = Object.fromEntries(OVERRIDE_NAMES.map((name) => [name, flags[name]]));
    if (given) refuseFuturePeriod(given, guards);

    await withSchedules(EVERY_SERVICE, async (connections) => {
      const schedule = await requireSchedule(connections.database, series);
      const period = given ?? lastPeriodDue(schedule);
      say(`Billing ${period} in series ${series}. Waiting for a worker to plan it...`);
      await triggerSchedule(connections, { series, period }, guards);

      const { months } = await scheduleStatus(connections.database, schedule);
      const month = months.find((each) => each.period === period);
      if (!month) throw new Error(`The firing was ended before it took up ${period}.`);
      if (flags.json) printJson({ series, ...month });
      else for (const line of monthLines(month)) print(line);
      if (month.personNeeded) process.exitCode = ExitCode.personNeeded;
    });
  });
for (const { flag, lets } of Object.values(OVERRIDES)) {
  trigger.optionsGroup('Guards (the plan then waits for approval):').option(flag, `accept ${lets}`);
}

subcommand('delete', 'Remove the schedule and its ceiling; plans and runs stay').action(
  async (flags: RunFlags) => {
    const series = seriesFrom(flags.series);
    const { ceiling } = await withSchedules(LEDGER_ONLY, ({ database }) =>
      requireSchedule(database, series),
    );
    await withConnections(ceiling ? ['database', 'vault'] : LEDGER_ONLY, (connections) =>
      deleteSchedule(connections, series),
    );
    if (flags.json) printJson({ series, deleted: true });
    else print(`Deleted the schedule of series ${series}. Runs that have started go on.`);
  },
);

/** The first command after an upgrade from 0.1.0 needs Temporal too, to import its schedules. */
function withSchedules<Result>(
  needs: Service[],
  work: (connections: Connections) => Promise<Result>,
): Promise<Result> {
  return withConnections(needs, async (connections) => {
    if (await isImportPending(connections.database)) {
      await withConnections(['database', 'temporal'], importSchedules);
    }
    return work(connections);
  });
}

function subcommand(name: string, description: string): Command {
  return command
    .command(name)
    .description(description)
    .option('--series <name>', 'the series', DEFAULT_SERIES)
    .option('--json', 'print one JSON document');
}

/** A month from before the schedule may have been billed some other way, so it must be named. */
function lastPeriodDue({ timing, createdAt }: StoredSchedule): string {
  const { period, dueMs } = lastBillingTime(timing, Date.now());
  if (dueMs >= createdAt.getTime()) return period;
  throw new Refusal(
    `No month has fallen due since the schedule was created. Name one, as in --period ${period}.`,
  );
}

function changeAndShow(
  needs: Service[],
  change: (connections: Connections, series: string) => Promise<void>,
  flags: RunFlags,
): Promise<void> {
  const series = seriesFrom(flags.series);
  return withSchedules(needs, async (connections) => {
    await change(connections, series);
    await show(connections, series, flags.json);
  });
}

async function show(connections: Connections, series: string, json?: true): Promise<void> {
  const schedule = await requireSchedule(connections.database, series);
  const status = await scheduleStatus(connections.database, schedule);
  if (json) printJson(status);
  else for (const line of scheduleLines(status)) print(line);
}
