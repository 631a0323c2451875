import type { Choice, ChosenBill } from '../../core/collection/chosen-bills.js';
import { releasableSums } from '../../core/collection/intervention-queries.js';
import { release } from '../../core/collection/interventions.js';
import { type Connections, checkAccount } from '../../core/connections.js';
import { formatMoney } from '../../core/domain/money.js';
import { actor } from '../../core/platform/actor.js';
import {
  type InterventionFlags,
  type Remark,
  commandOnBills,
  intervene,
  reasonOption,
} from '../intervention.js';
import { requireConsent } from '../output/ask.js';
import { plural } from '../output/format.js';
import { say } from '../output/terminal.js';

type Flags = InterventionFlags & { reason?: string; yes?: true };

const SET_ASIDE: Remark = {
  text: 'a set-aside row cannot be charged: mend it and run the file again, or skip it',
  personNeeded: true,
};

export const command = commandOnBills('release')
  .argument('[customers...]', 'Stripe customer ids; without any, every held bill')
  .addOption(reasonOption('why, for the record'))
  .option('--yes', 'do not ask before releasing every held bill')
  .action((period: string, customers: string[], flags: Flags) =>
    intervene(period, customers, flags, {
      done: 'released',
      charges: true,
      commit: (connections, choice) => askAndRelease(connections, choice, flags),
      remarkOn,
      byStatus: { held: SET_ASIDE },
    }),
  );

async function askAndRelease(
  connections: Connections,
  choice: Choice,
  { reason, yes }: Flags,
): Promise<number> {
  const sums = await releasableSums(connections.database, choice);
  if (sums.length === 0) return 0;
  const { livemode, account } = await checkAccount(connections);
  const bills = sums.reduce((count, sum) => count + sum.bills, 0);
  say(`${plural(bills, 'held bill')} would be charged ${sums.map(formatMoney).join(' + ')}.`);
  if (livemode) say(`LIVE key for ${account}: this moves real money.`, ['red', 'bold']);
  if (choice.customers.length === 0) await requireConsent('Release every one?', yes);
  return release(connections, choice, { actor: actor(), reason }, sums);
}

function remarkOn(bill: ChosenBill, beforehand: ChosenBill[]): Remark | undefined {
  const { key, status, setAside, becoming } = bill;
  if (status === 'held' && setAside) return SET_ASIDE;
  if (status === 'held') {
    const text = becoming ? `not released: it is about to be ${becoming}` : 'held again';
    return { text, personNeeded: true };
  }
  const wasHeld = beforehand.some((row) => row.key === key && row.status === 'held');
  return wasHeld ? undefined : { text: 'it was not held' };
}
