import { formatMoney } from '../../core/domain/money.js';
import { link } from '../../core/index.js';
import { formatTime } from '../output/format.js';
import { printJson, say } from '../output/terminal.js';
import { type RunFlags, commandOnRun } from '../run-options.js';

export const command = commandOnRun('link')
  .argument('<customer>', 'a customer id or an invoice reference')
  .action(async (period: string, customer: string, { series, json }: RunFlags) => {
    const result = await link({ period, series }, customer);
    if (json) {
      printJson(result);
      return;
    }
    // `print` would blank it, as it does every secret.
    process.stdout.write(`${result.url}\n`);
    say(`Give it only to ${result.customer}. The method that they save will be tried for:`);
    for (const bill of result.bills) say(`  ${bill.series} ${bill.period}: ${formatMoney(bill)}`);
    say(
      result.recoverable
        ? `After five minutes it asks them to verify their e-mail, until ${formatTime(result.expiresAt)}.`
        : 'Stripe has no e-mail address for them, so they must open it within five minutes.',
    );
  });
