import { Command } from 'commander';
import { remind } from '../../core/index.js';
import { plural } from '../output/format.js';
import { print, printJson } from '../output/terminal.js';

export const command = new Command('remind')
  .argument('<plan>', "the plan's id")
  .option('--json', 'print one JSON document')
  .action(async (planId: string, { json }: { json?: true }) => {
    const result = await remind(planId);
    if (json) printJson(result);
    else if (result.queued === 0) print('Nobody in this plan is left to remind.');
    else
      print(
        `A worker will e-mail ${plural(result.queued, 'customer')} a link to save a payment method.`,
      );
  });
