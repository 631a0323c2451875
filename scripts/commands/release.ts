import { previewRelease, release } from '../../core/index.js';
import {
  type InterventionFlags,
  commandOnBills,
  printIntervention,
  reasonOption,
} from '../intervention.js';
import { leaveToApprover } from '../leave-to-approver.js';
import { requireConsent, warnIfLive } from '../output/ask.js';
import { releaseLines } from '../output/release.js';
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
      for (const line of releaseLines(preview)) say(line);
      warnIfLive(preview);
      if (customers === 'all') await requireConsent('Release every one?', flags.yes);
      if (unnamed.length > 0) {
        await requireConsent(`That includes ${unnamed.join(', ')}. Release them too?`, flags.yes);
      }
    }
    const result = await release(preview, { reason, waitMs });
    const { request } = result;
    if (request) leaveToApprover(request.id, flags.json && { request });
    else printIntervention(result, 'released', flags.json);
  });
