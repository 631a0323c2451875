import { Command } from 'commander';
import {
  type GuardOptions,
  OVERRIDES,
  OVERRIDE_NAMES,
  type ScheduleStatus,
  type Stall,
  createSchedule,
  deleteSchedule,
  listSchedules,
  pauseSchedule,
  resumeSchedule,
  sampleOfSchedule,
  triggerSchedule,
} from '../../core/index.js';
import { readSettings } from '../../core/platform/settings.js';
import { answerQuestions } from '../answer-questions.js';
import { ExitCode } from '../exit-code.js';
import { leaveToApprover } from '../leave-to-approver.js';
import { isAtTerminal } from '../output/ask.js';
import { listLines, periodLines, scheduleLines } from '../output/schedule.js';
import { print, printJson, say } from '../output/terminal.js';
import { allOf } from '../pages.js';
import { type RunFlags, subcommandOnSeries } from '../run-options.js';
import { type ScheduleFlags, addScheduleOptions, scheduleFrom } from '../schedule-options.js';

export const command = new Command('schedule');

addScheduleOptions(
  subcommandOnSeries(command, 'create', 'Check a source, and bill it every period'),
).action(async (file: string | undefined, flags: ScheduleFlags & RunFlags) => {
  const [template, options] = scheduleFrom(file, flags, readSettings());
  const sample = isAtTerminal() ? await sampleOfSchedule(template, options) : undefined;
  const reading = await answerQuestions(sample, options.reading);
  const { warnings, ...status } = await createSchedule(template, { ...options, reading });
  for (const warning of warnings) say(warning, 'yellow');
  printSchedule(status, flags.json);
  if (status.request) {
    say('The schedule is made, but has no ceiling yet.');
    leaveToApprover(status.request.id);
  }
});

command
  .command('list', { isDefault: true })
  .description("Show each schedule, its next billing times and each period's outcome")
  .option('--json', 'print one JSON document')
  .action(async ({ json }: Pick<RunFlags, 'json'>) => {
    let stall = null as Stall | null;
    const schedules = await allOf(async (paging) => {
      const page = await listSchedules(paging);
      stall ??= page.stall;
      return page;
    });
    if (json) printJson({ schedules, stall });
    else for (const line of listLines(schedules, stall)) print(line);
    const periods = schedules.flatMap((schedule) => schedule.periods);
    if (stall || periods.some(({ personNeeded }) => personNeeded)) {
      process.exitCode = ExitCode.personNeeded;
    }
  });

subcommandOnSeries(
  command,
  'pause',
  'Plan no more periods until resume; runs that have started go on',
).action(async ({ series, json }: RunFlags) =>
  printSchedule(await pauseSchedule({ series }), json),
);

subcommandOnSeries(command, 'resume', 'Bill again from the next billing time').action(
  async ({ series, json }: RunFlags) => printSchedule(await resumeSchedule({ series }), json),
);

const trigger = subcommandOnSeries(
  command,
  'trigger',
  'Do now what the schedule does at a billing time',
)
  .option('--period <period>', 'the period to bill (default: that of the last billing time)')
  .action(async (flags: RunFlags & GuardOptions & { period?: string }) => {
    const status = await triggerSchedule({
      series: flags.series,
      period: flags.period,
      guards: Object.fromEntries(OVERRIDE_NAMES.map((name) => [name, flags[name]])),
      onPeriod: ({ series, period }) =>
        say(`Billing ${period} in series ${series}. Waiting for a worker to plan it...`),
    });
    if (flags.json) printJson(status);
    else for (const line of periodLines(status)) print(line);
    if (status.personNeeded) process.exitCode = ExitCode.personNeeded;
  });
for (const { flag, lets } of Object.values(OVERRIDES)) {
  trigger.optionsGroup('Guards (the plan then waits for approval):').option(flag, `accept ${lets}`);
}

subcommandOnSeries(
  command,
  'delete',
  'Remove the schedule and its ceiling; plans and runs stay',
).action(async (flags: RunFlags) => {
  const { series, deleted } = await deleteSchedule({ series: flags.series });
  if (flags.json) printJson({ series, deleted });
  else print(`Deleted the schedule of series ${series}. Runs that have started go on.`);
});

function printSchedule(status: ScheduleStatus, json?: true): void {
  if (json) printJson(status);
  else for (const line of scheduleLines(status)) print(line);
}
