import { Command } from 'commander';
import { makePlan } from '../../intake/planning/make-plan.js';
import { readSettings } from '../../platform/settings.js';
import { checkAccount, withConnections } from '../../runs/connections.js';
import { ExitCode } from '../exit-code.js';
import { planDocument, planLines } from '../output/plan.js';
import { print, printJson, say } from '../output/terminal.js';
import { type PlanFlags, addPlanOptions, planRequestFrom } from '../plan-options.js';

export const command = addPlanOptions(new Command('plan')).action(
  async (file: string | undefined, flags: PlanFlags) => {
    const request = planRequestFrom(file, flags, readSettings());
    const summary = await withConnections(['database', 'vault'], async (connections) => {
      const { rate } = await checkAccount(connections);
      const gateway = await connections.gateway();
      return makePlan({ database: connections.database, gateway, rate }, request);
    });

    const nextStep = `Nothing has been charged. To go ahead: billonce run --plan ${summary.id}`;
    if (flags.json) {
      printJson(planDocument(summary));
      say(nextStep);
    } else {
      for (const line of [...planLines(summary), nextStep]) print(line);
    }
    if (summary.counts.held) process.exitCode = ExitCode.personNeeded;
  },
);
