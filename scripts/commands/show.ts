import { Command } from 'commander';
import { withConnections } from '../../core/connections.js';
import { fold } from '../../core/plans/alias.js';
import { Refusal } from '../../core/platform/errors.js';
import { storyOf } from '../../core/reports/story.js';
import { runNameFrom, seriesFrom } from '../../core/runs/run-name.js';
import { printStory } from '../output/story.js';
import { printJson } from '../output/terminal.js';

interface Flags {
  series?: string;
  period?: string;
  json?: true;
}

export const command = new Command('show')
  .argument('<customer>', 'a Stripe id, or the e-mail, name or id that the source used')
  .option('--series <name>', 'only this series')
  .option('--period <month>', 'only this month, such as 2027-01')
  .option('--json', 'print one JSON document')
  .action(async (text: string, flags: Flags) => {
    const customer = text.trim();
    const series = flags.series === undefined ? undefined : seriesFrom(flags.series);
    const period = flags.period === undefined ? undefined : runNameFrom(flags.period).period;
    const bills = await withConnections(['database'], ({ database }) =>
      storyOf(database, [customer, fold(customer)], { series, period }),
    );
    if (bills.length === 0) {
      const within = [series, period].filter(Boolean).join(' ');
      throw new Refusal(
        `The ledger has no approved bill for "${customer}"${within && ` in ${within}`}. ` +
          'Give a Stripe id, or the customer as the source wrote it.',
      );
    }
    if (flags.json) printJson({ customer, bills });
    else printStory(bills);
  });
