import { Option } from 'commander';
import { SKIP_TARGETS } from '../../core/domain/option-values.js';
import { type SkipOptions, skip } from '../../core/index.js';
import {
  type InterventionFlags,
  commandOnBills,
  printIntervention,
  reasonOption,
} from '../intervention.js';

export const command = commandOnBills('skip')
  .argument('<names...>', 'customer ids, invoice references, or the names of rejected rows')
  .addOption(reasonOption('why, such as "paid by bank transfer"').makeOptionMandatory())
  .addOption(
    new Option('--only <kind>', 'for a name that covers several bills or rejected rows').choices(
      SKIP_TARGETS,
    ),
  )
  .action(async (period: string, customers: string[], flags: InterventionFlags & SkipOptions) => {
    const { series, reason, only, wait: waitMs } = flags;
    const result = await skip({ period, series }, customers, { reason, only, waitMs });
    printIntervention(result, 'marked to be skipped', flags.json);
  });
