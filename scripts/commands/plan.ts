import { Command } from 'commander';
import { planPath } from '../../console/paths.js';
import { exportPlan } from '../../core/index.js';
import { readSettings } from '../../core/platform/settings.js';
import { runningServices } from '../../embedded/services.js';
import { answerQuestions } from '../answer-questions.js';
import { ExitCode } from '../exit-code.js';
import { nextStepLines, planDocument, planLines } from '../output/plan.js';
import { print, printJson, say } from '../output/terminal.js';
import {
  type PlanFlags,
  addPlanOptions,
  planArgumentsFrom,
  planWithProgress,
} from '../plan-options.js';

export const command = addPlanOptions(new Command('plan'))
  .option('--out <file>', 'write every line of the plan to a .csv, .json or .html file')
  .action(async (file: string | undefined, flags: PlanFlags & { out?: string }) => {
    const [source, options] = planArgumentsFrom(file, flags, readSettings());
    const reading = await answerQuestions(source, options.reading);
    const summary = await planWithProgress(source, { ...options, reading });
    if (flags.out !== undefined) await exportPlan(summary.id, flags.out);
    const { BILLONCE_CONSOLE_URL: consoleUrl } = runningServices();
    const url = consoleUrl === undefined ? null : consoleUrl + planPath(summary.id);
    const nextSteps = [...(url ? [`In the console: ${url}`] : []), ...nextStepLines(summary)];
    if (flags.json) {
      printJson({ ...planDocument(summary), url });
      for (const line of nextSteps) say(line);
    } else {
      for (const line of [...planLines(summary), ...nextSteps]) print(line);
    }
    if (summary.counts.held) process.exitCode = ExitCode.personNeeded;
  });
