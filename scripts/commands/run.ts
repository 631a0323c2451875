import { Command } from 'commander';
import { formatMoney } from '../../billing/money.js';
import { requireCurrentPlan } from '../../intake/approve.js';
import { makePlan } from '../../intake/planning/make-plan.js';
import { type PlanSummary, summarizePlan } from '../../intake/planning/plan-summary.js';
import { Refusal } from '../../platform/errors.js';
import { readSettings } from '../../platform/settings.js';
import { EVERY_SERVICE, checkAccount, withConnections } from '../../runs/connections.js';
import { type StartOptions, startRun } from '../../runs/start.js';
import { workflowLink } from '../../runs/workflow.js';
import { followRun } from '../follow-run.js';
import { requireConsent } from '../output/ask.js';
import { plural } from '../output/format.js';
import { planLines } from '../output/plan.js';
import { say } from '../output/terminal.js';
import { type PlanFlags, addPlanOptions, planRequestFrom } from '../plan-options.js';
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
    if (flags.plan !== undefined) refuseSourceBesidePlan(file, flags);
    const source = flags.plan ?? planRequestFrom(file, flags, readSettings());

    await withConnections(EVERY_SERVICE, async (connections) => {
      const { database, settings } = connections;
      const { livemode, rate, account } = await checkAccount(connections);
      const context = { database, gateway: await connections.gateway(), rate };
      const plan = await (typeof source === 'string'
        ? summarizePlan(context, source)
        : makePlan(context, source));
      await requireCurrentPlan(database, plan.id);

      for (const line of [...planLines(plan), '']) say(line);
      if (livemode) say(`LIVE key for ${account}: this moves real money.`, ['red', 'bold']);
      else say(`Test key for ${account}: no real money moves.`);
      await requireConsent(questionFor(plan), flags.yes);

      const name = await startRun(connections, plan.id, flags);
      const link = workflowLink(settings, name);
      say(link ? `Started. Watch it in the Temporal UI: ${link}` : 'Started.');
      const status = await followRun(connections, name);
      say();
      reportStatus(status, flags.json);
    });
  });

function refuseSourceBesidePlan(file: string | undefined, flags: Flags): void {
  const given = Object.keys(flags).filter((name) => command.getOptionValueSource(name) === 'cli');
  if (file === undefined && given.every((name) => WITH_PLAN.includes(name))) return;
  throw new Refusal(
    'A plan already has its rows, period and series. With --plan, give no file and no planning option.',
  );
}

function questionFor({ toCharge }: PlanSummary): string {
  if (toCharge.bills === 0) return 'Nothing new would be charged. Approve the plan anyway?';
  const sums = Object.entries(toCharge.totals).map(([currency, amountMinor]) =>
    formatMoney({ amountMinor, currency }),
  );
  return `Charge ${plural(toCharge.bills, 'customer')} ${sums.join(' + ')}?`;
}
