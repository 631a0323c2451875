import { Command } from 'commander';
import {
  type Plan,
  Refusal,
  type StartOptions,
  plan,
  readPlan,
  runArguments,
  start,
} from '../../core/index.js';
import { readSettings } from '../../core/platform/settings.js';
import { followRun } from '../follow-run.js';
import { requireConsent, warnIfLive } from '../output/ask.js';
import { plural } from '../output/format.js';
import { amounts, planLines } from '../output/plan.js';
import { reportStatus } from '../output/status.js';
import { say } from '../output/terminal.js';
import { type PlanFlags, addPlanOptions, planArgumentsFrom } from '../plan-options.js';

type Flags = PlanFlags & StartOptions & { plan?: string; yes?: true };

/** Options that mean something when the plan is already made. */
const WITH_PLAN = ['plan', 'yes', 'json', 'batched', 'allowDeclines'];

export const command: Command = addPlanOptions(new Command('run'))
  .option('--plan <id>', 'run a plan that was made earlier, in place of a file')
  .option('--yes', 'do not ask; the guards still hold')
  .option('--batched', 'give a child workflow only to bills that meet a fault; for large runs')
  .option('--no-batched', 'go back to a child workflow for each bill')
  .option('--allow-declines', 'do not pause on a spike in declines')
  .action(async (file: string | undefined, flags: Flags) => {
    const { batched, allowDeclines } = flags;
    const planned = await planFrom(file, flags);
    for (const line of [...planLines(planned), ...approvalLines(planned), '']) say(line);
    warnIfLive(planned);
    if (!planned.livemode) say(`Test key for ${planned.account}: no real money moves.`);
    await requireConsent(questionFor(planned), flags.yes);

    const run = await start(planned.id, { batched, allowDeclines });
    const [done, link] = [planned.paused ? 'Approved.' : 'Started.', run.temporalUiUrl];
    say(link ? `${done} Watch it in the Temporal UI: ${link}` : done);
    const status = await followRun(run);
    say();
    reportStatus(status, flags.json);
  });

function planFrom(file: string | undefined, flags: Flags): Promise<Plan> {
  if (flags.plan === undefined) {
    const [source, options] = planArgumentsFrom(file, flags, readSettings());
    return plan(source, { ...options, startServices: true });
  }
  const given = Object.keys(flags).filter((name) => command.getOptionValueSource(name) === 'cli');
  if (file === undefined && given.every((name) => WITH_PLAN.includes(name))) {
    return readPlan(flags.plan, { startServices: true });
  }
  throw new Refusal(
    'A plan already has its rows, period and series. With --plan, give no file and no planning option.',
  );
}

function questionFor({ inAll }: Plan): string {
  if (inAll.bills === 0) return 'Nothing would be charged. Approve the plan anyway?';
  return `Charge ${plural(inAll.bills, 'customer')} ${amounts(inAll)}?`;
}

/** An approval also covers earlier open bills, which the plan's own total leaves out. */
function approvalLines(planned: Plan): string[] {
  const { inAll, toCharge, droppedRefunds, paused } = planned;
  return [
    inAll.bills > toCharge.bills &&
      `In all, with earlier bills and those that wait for the customer, this approves ` +
        `${plural(inAll.bills, 'bill')}, ${amounts(inAll)}.`,
    droppedRefunds.bills > 0 &&
      `It drops ${plural(droppedRefunds.bills, 'refund')} of payments in flight, ` +
        `${amounts(droppedRefunds)}. Those payments stay.`,
    paused &&
      `The run is paused, and stays so. Nothing is charged until: billonce resume ${runArguments(planned)}`,
  ].filter((line) => typeof line === 'string');
}
