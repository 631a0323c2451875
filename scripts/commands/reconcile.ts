import { checkAccount, withConnections } from '../../core/connections.js';
import { formatMoney } from '../../core/domain/money.js';
import { reconcile } from '../../core/reconciliation/reconcile.js';
import { listDifferences } from '../../core/reconciliation/reconciliations.js';
import { runNameFrom } from '../../core/runs/run-name.js';
import { requireRun } from '../../core/runs/run-status.js';
import { ExitCode } from '../exit-code.js';
import { formatCount, plural } from '../output/format.js';
import { printTable } from '../output/table.js';
import { print, printJson, say } from '../output/terminal.js';
import { type RunFlags, commandOnRun } from '../run-options.js';

/** The counts are always whole; past this many, the list is not. */
const MAX_LISTED = { json: 100_000, table: 1000 };

export const command = commandOnRun('reconcile').action((period: string, flags: RunFlags) => {
  const name = runNameFrom(period, flags.series);
  return withConnections(['database', 'vault'], async (connections) => {
    const run = await requireRun(connections.database, name);
    await checkAccount(connections);
    say('Comparing the ledger, the vault and Stripe.');
    const verdict = await reconcile(await connections.books(), run);
    const limit = flags.json ? MAX_LISTED.json : MAX_LISTED.table;
    const differences = await listDifferences(connections.database, verdict, limit);

    const { recorded, remaining } = verdict;
    if (remaining > 0) process.exitCode = ExitCode.personNeeded;
    if (flags.json) {
      printJson({ ...name, recorded, remaining, differences });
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
    if (recorded > 0) print(`Recorded ${plural(recorded, 'difference')} that Stripe proves.`);
    if (remaining > 0) print(`${plural(remaining, 'difference')} left for a person.`, 'red');
    else print('The ledger, the vault and Stripe agree.', 'green');
  });
});
