import { retry } from '../../core/index.js';
import {
  type InterventionFlags,
  commandOnBills,
  printIntervention,
  reasonOption,
} from '../intervention.js';
import { namedOrAll } from '../run-options.js';

export const command = commandOnBills('retry')
  .argument(
    '[names...]',
    'customer ids or invoice references; without any, every declined or waiting bill',
  )
  .addOption(reasonOption('why, for the record'))
  .action(async (period: string, customers: string[], flags: InterventionFlags) => {
    const { series, reason, wait: waitMs } = flags;
    const result = await retry({ period, series }, namedOrAll(customers), { reason, waitMs });
    printIntervention(result, 'made due', flags.json);
  });
