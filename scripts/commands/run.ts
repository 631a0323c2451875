import { Command } from 'commander';
import { Refusal } from '../../core/index.js';
import { readSettings } from '../../core/platform/settings.js';
import { answerQuestions } from '../answer-questions.js';
import { type ApprovalFlags, approveAndFollow, approveMadePlan } from '../approve-plan.js';
import {
  type PlanFlags,
  addPlanOptions,
  planArgumentsFrom,
  planWithProgress,
} from '../plan-options.js';

type Flags = PlanFlags & ApprovalFlags & { plan?: string };

/** Options that mean something when the plan is already made. */
const WITH_PLAN = ['plan', 'yes', 'json', 'batched', 'allowDeclines'];

export const command: Command = addPlanOptions(new Command('run'))
  .option('--plan <id>', 'run a plan that was made earlier, in place of a file')
  .option('--yes', 'do not ask; the guards still hold')
  .option('--batched', 'give a child workflow only to bills that meet a fault; for large runs')
  .option('--no-batched', 'go back to a child workflow for each bill')
  .option('--allow-declines', 'do not pause on a spike in declines')
  .action(async (file: string | undefined, flags: Flags) => {
    if (flags.plan !== undefined) {
      refusePlanningOptions(file, flags);
      return approveMadePlan(flags.plan, flags);
    }
    const [source, options] = planArgumentsFrom(file, flags, readSettings());
    const reading = flags.yes ? options.reading : await answerQuestions(source, options.reading);
    await approveAndFollow(
      await planWithProgress(source, { ...options, reading, startServices: true }),
      flags,
    );
  });

function refusePlanningOptions(file: string | undefined, flags: Flags): void {
  const given = Object.keys(flags).filter((name) => command.getOptionValueSource(name) === 'cli');
  if (file === undefined && given.every((name) => WITH_PLAN.includes(name))) return;
  throw new Refusal(
    'A plan already has its rows, period and series. With --plan, give no file and no planning option.',
  );
}
