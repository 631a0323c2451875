import { Command } from 'commander';
import { formatMoney } from '../../billing/money.js';
import { type Plan, plan, readPlan } from '../../library/plan.js';
import { type StartOptions, start } from '../../library/start.js';
import { Refusal } from '../../platform/errors.js';
import { readSettings } from '../../platform/settings.js';
import { EVERY_SERVICE } from '../../runs/connections.js';
import { ensureServices } from '../../stack/services.js';
import { followRun } from '../follow-run.js';
import { requireConsent } from '../output/ask.js';
import { plural } from '../output/format.js';
import { planLines } from '../output/plan.js';
import { say } from '../output/terminal.js';
import { type PlanFlags, addPlanOptions, planArgumentsFrom } from '../plan-options.js';
import { reportStatus } from '../run-options.js';

type Flags = PlanFlags & StartOptions & { plan?: string; yes?: true };

/** Options that mean something when the plan is already made. */
const WITH_PLAN = ['plan', 'yes', 'json', 'batched', 'allowDeclines'];

export const command: Command = addPlanOptions(new Command('run'))
  .option('--plan <id>', 'run a plan that was made earlier, in place of a file')
  .option('--yes', 'do not ask; the guards still hold')
  .option('--batched', 'give a child workflow only to bills that meet a fault; for large runs')
  .option('--allow-declines', 'do not pause on a spike in declines')
  .action(async (file: string | undefined, flags: Flags) => {
    const { batched, allowDeclines } = flags;
    if (flags.plan !== undefined) refuseSourceBesidePlan(file, flags);
    const source = flags.plan ?? planArgumentsFrom(file, flags, readSettings());
    // All of them now, so that nobody is asked to approve a run that cannot start.
    await ensureServices(EVERY_SERVICE);
    const planned = await (typeof source === 'string' ? readPlan(source) : plan(...source));

    const { account, livemode } = planned;
    for (const line of [...planLines(planned), '']) say(line);
    if (livemode) say(`LIVE key for ${account}: this moves real money.`, ['red', 'bold']);
    else say(`Test key for ${account}: no real money moves.`);
    await requireConsent(questionFor(planned), flags.yes);

    const run = await start(planned.id, { batched, allowDeclines });
    const link = run.temporalUiUrl;
    say(link ? `Started. Watch it in the Temporal UI: ${link}` : 'Started.');
    const status = await followRun(run);
    say();
    reportStatus(status, flags.json);
  });

function refuseSourceBesidePlan(file: string | undefined, flags: Flags): void {
  const given = Object.keys(flags).filter((name) => command.getOptionValueSource(name) === 'cli');
  if (file === undefined && given.every((name) => WITH_PLAN.includes(name))) return;
  throw new Refusal(
    'A plan already has its rows, period and series. With --plan, give no file and no planning option.',
  );
}

function questionFor({ toCharge }: Plan): string {
  if (toCharge.bills === 0) return 'Nothing new would be charged. Approve the plan anyway?';
  const sums = Object.entries(toCharge.totals).map(([currency, amountMinor]) =>
    formatMoney({ amountMinor, currency }),
  );
  return `Charge ${plural(toCharge.bills, 'customer')} ${sums.join(' + ')}?`;
}
