import { formatMoney } from '../../core/domain/money.js';
import { type ReleasePreview, previewRelease, release, runArguments } from '../../core/index.js';
import {
  type InterventionFlags,
  commandOnBills,
  printIntervention,
  reasonOption,
} from '../intervention.js';
import { requireConsent, warnIfLive } from '../output/ask.js';
import { formatCount, plural } from '../output/format.js';
import { tableLines } from '../output/table.js';
import { say } from '../output/terminal.js';
import { namedOrAll } from '../run-options.js';

export const command = commandOnBills('release')
  .argument('[names...]', 'customer ids or invoice references; without any, every held bill')
  .addOption(reasonOption('why, for the record'))
  .option('--yes', 'do not ask before releasing bills or invoices that were not named')
  .action(async (period: string, named: string[], flags: InterventionFlags & { yes?: true }) => {
    const { series, reason, wait: waitMs } = flags;
    const customers = namedOrAll(named);
    const preview = await previewRelease({ period, series }, customers, { startServices: true });
    const { sums, unnamed } = preview;
    if (sums.length > 0) {
      const bills = sums.reduce((count, sum) => count + sum.bills, 0);
      for (const line of heldLines(preview, bills)) say(line);
      say(`${plural(bills, 'held bill')} would be charged ${sums.map(formatMoney).join(' + ')}.`);
      warnIfLive(preview);
      if (customers === 'all') await requireConsent('Release every one?', flags.yes);
      if (unnamed.length > 0) {
        await requireConsent(`That includes ${unnamed.join(', ')}. Release them too?`, flags.yes);
      }
    }
    printIntervention(await release(preview, { reason, waitMs }), 'released', flags.json);
  });

function heldLines(preview: ReleasePreview, count: number): string[] {
  const rows = preview.bills.map((bill) => [
    bill.customer,
    bill.references.join(', '),
    formatMoney(bill),
    bill.reason ?? '',
  ]);
  const lines = tableLines(['Customer', 'Invoices', 'Amount', 'Why it is held'], rows, ['Amount']);
  if (count === rows.length) return lines;
  const report = `billonce report ${runArguments(preview)} --status held`;
  return [...lines, `  and ${formatCount(count - rows.length)} more: ${report}`];
}
