import { formatMoney } from '../../core/domain/money.js';
import { reconcile } from '../../core/index.js';
import { ExitCode } from '../exit-code.js';
import { formatCount, plural } from '../output/format.js';
import { withProgress } from '../output/progress.js';
import { printTable } from '../output/table.js';
import { print, printJson } from '../output/terminal.js';
import { type RunFlags, commandOnRun } from '../run-options.js';

/** The list is cut off at this length. The counts are not. */
const MAX_LISTED = { json: 100_000, table: 1000 };
const DOUBTED = ['paid_twice', 'paid_after_skip', 'look_alike'];

export const command = commandOnRun('reconcile')
  .option('--accept <payments...>', 'let these doubted payments stand, by their Stripe ids')
  .action(async (period: string, flags: RunFlags & { accept?: string[] }) => {
    const limit = flags.json ? MAX_LISTED.json : MAX_LISTED.table;
    const result = await withProgress((onProgress) =>
      reconcile({ period, series: flags.series }, { limit, accept: flags.accept, onProgress }),
    );
    const { recorded, remaining, differences } = result;
    if (remaining > 0) process.exitCode = ExitCode.personNeeded;
    if (flags.json) {
      printJson(result);
      return;
    }

    if (differences.length > 0) {
      const rows = differences.map((difference) => [
        difference.kind.replaceAll('_', ' '),
        difference.customer,
        formatMoney(difference),
        difference.paymentIntent ?? '',
        `${difference.detail}${difference.recorded ? ' (now recorded)' : ''}`,
      ]);
      printTable(['Difference', 'Customer', 'Amount', 'PaymentIntent', ''], rows, ['Amount']);
      const unlisted = recorded + remaining - differences.length;
      if (unlisted > 0) print(`  and ${formatCount(unlisted)} more; --json lists more of them`);
      print();
    }
    if (differences.some(({ kind }) => DOUBTED.includes(kind))) {
      print('Refund a payment that was not owed. To let one stand, add --accept with its id.');
    }
    if (recorded > 0) print(`Recorded ${plural(recorded, 'difference')} that Stripe proves.`);
    if (remaining > 0) print(`${plural(remaining, 'difference')} left for an operator.`, 'red');
    else print('The ledger, the vault and Stripe agree.', 'green');
  });
