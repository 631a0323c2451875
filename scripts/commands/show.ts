import { Command } from 'commander';
import { show } from '../../core/index.js';
import { printStory } from '../output/story.js';
import { printJson } from '../output/terminal.js';
import { allOf } from '../pages.js';

interface Flags {
  series?: string;
  period?: string;
  json?: true;
}

export const command = new Command('show')
  .argument(
    '<what>',
    "a customer's e-mail, name or id, an invoice's reference, a Stripe id or a bill's key",
  )
  .option('--series <name>', 'only this series')
  .option('--period <period>', 'only this period, such as 2027-01')
  .option('--json', 'print one JSON document')
  .action(async (customer: string, { series, period, json }: Flags) => {
    const bills = await allOf((page) => show(customer, { series, period, ...page }));
    if (json) printJson({ customer: customer.trim(), bills });
    else printStory(bills);
  });
