import { Option } from 'commander';
import type { ChosenBill } from '../../core/collection/chosen-bills.js';
import {
  SKIP_TARGETS,
  type SkipTarget,
  isTarget,
  skip,
  withdrawSkipped,
} from '../../core/collection/interventions.js';
import { vaultOf } from '../../core/connections.js';
import { wasPaid } from '../../core/domain/statuses.js';
import { actor } from '../../core/platform/actor.js';
import { messageOf } from '../../core/platform/errors.js';
import { ensureVaultToStop } from '../../embedded/services.js';
import {
  type InterventionFlags,
  type Remark,
  commandOnBills,
  intervene,
  reasonOption,
} from '../intervention.js';
import { say } from '../output/terminal.js';

type Flags = InterventionFlags & { reason: string; only?: SkipTarget };

export const command = commandOnBills('skip')
  .argument('<customers...>', 'Stripe customer ids, or the names of set-aside rows')
  .addOption(reasonOption('why, such as "paid by bank transfer"').makeOptionMandatory())
  .addOption(
    new Option('--only <kind>', 'for a customer with a bill and a set-aside row').choices(
      SKIP_TARGETS,
    ),
  )
  .action((period: string, customers: string[], { reason, only, ...flags }: Flags) =>
    intervene(period, customers, flags, {
      done: 'marked to be skipped',
      charges: false,
      commit: async (connections, choice) => {
        const changed = await skip(connections, choice, { actor: actor(), reason }, only);
        try {
          const vault = vaultOf(await ensureVaultToStop());
          await withdrawSkipped({ database: connections.database, vault }, choice);
        } catch (error) {
          say(`The skip holds, but the vault was not told (${messageOf(error)}). Repeat it later.`);
        }
        return changed;
      },
      remarkOn: (bill, beforehand) =>
        isTarget(bill, only) ? remarkOn(bill, beforehand) : undefined,
    }),
  );

function remarkOn({ status }: ChosenBill, beforehand: ChosenBill[]): Remark | undefined {
  if (status === 'skipped') return undefined;
  if (status === 'processing') {
    return {
      text: 'a debit is on its way: the bill is skipped only if it fails',
      personNeeded: true,
    };
  }
  if (!wasPaid(status)) {
    return { text: 'skipped once its PaymentIntent is seen cancelled', personNeeded: true };
  }
  // Beside a bill that was paid already, it is the set-aside row that was meant.
  const meantRow =
    beforehand.some((row) => row.setAside) &&
    beforehand.some((row) => !row.setAside && wasPaid(row.status));
  if (meantRow) return undefined;
  if (status !== 'paid') return { text: 'not skipped: it was paid, and the money has gone back' };
  return { text: 'not skipped: to give the money back, use billonce refund', personNeeded: true };
}
