import { formatMoney } from '../../core/domain/money.js';
import { previewRelease, release } from '../../core/index.js';
import {
  type InterventionFlags,
  commandOnBills,
  printIntervention,
  reasonOption,
} from '../intervention.js';
import { requireConsent, warnIfLive } from '../output/ask.js';
import { plural } from '../output/format.js';
import { say } from '../output/terminal.js';
import { namedOrAll } from '../run-options.js';

export const command = commandOnBills('release')
  .argument('[customers...]', 'Stripe customer ids; without any, every held bill')
  .addOption(reasonOption('why, for the record'))
  .option('--yes', 'do not ask before releasing every held bill')
  .action(async (period: string, named: string[], flags: InterventionFlags & { yes?: true }) => {
    const { series, reason, wait: waitMs } = flags;
    const customers = namedOrAll(named);
    const preview = await previewRelease({ period, series }, customers, { startServices: true });
    const { sums } = preview;
    if (sums.length > 0) {
      const bills = sums.reduce((count, sum) => count + sum.bills, 0);
      say(`${plural(bills, 'held bill')} would be charged ${sums.map(formatMoney).join(' + ')}.`);
      warnIfLive(preview);
      if (customers === 'all') await requireConsent('Release every one?', flags.yes);
    }
    printIntervention(await release(preview, { reason, waitMs }), 'released', flags.json);
  });
