import { Command } from 'commander';
import { canonicalPeriod } from '../../core/domain/period.js';
import { reopen } from '../../core/index.js';
import { type ApprovalFlags, approveAndFollow } from '../approve-plan.js';

type Flags = ApprovalFlags & { period?: string; series?: string; customer?: string };

export const command = new Command('reopen')
  .argument('<references...>', 'the invoices, or the customer for a row with no reference')
  .option('--period <period>', 'the period whose invoice is meant (default: the latest)')
  .option('--series <name>', 'the series whose invoice is meant')
  .option('--customer <id>', 'for a reference that several customers have')
  .option('--yes', 'do not ask; the guards still hold')
  .option('--json', 'print one JSON document')
  .action(async (names: string[], flags: Flags) => {
    const { series, customer } = flags;
    // The other commands take the period first, so people will type it here too.
    const [first = '', ...rest] = names;
    const startsWithPeriod = !flags.period && rest.length > 0 && canonicalPeriod(first);
    const [period, references] = startsWithPeriod ? [first, rest] : [flags.period, names];
    const planned = await reopen(references, { period, series, customer, startServices: true });
    await approveAndFollow(planned, flags);
  });
