import type { ChosenBill } from '../../core/collection/chosen-bills.js';
import { retry } from '../../core/collection/interventions.js';
import type { Status } from '../../core/domain/statuses.js';
import { actor } from '../../core/platform/actor.js';
import {
  type InterventionFlags,
  type Remark,
  commandOnBills,
  intervene,
  reasonOption,
} from '../intervention.js';

const NEEDS_APPROVAL = {
  text: 'only a new approval reopens it: run its file again',
  personNeeded: true,
};

const NOT_RETRIED: Partial<Record<Status, Remark>> = {
  held: { text: 'not retried until it is released', personNeeded: true },
  unknown: {
    text: 'not retried until Stripe says what became of the last attempt',
    personNeeded: true,
  },
  processing: { text: 'not retried while a debit is on its way' },
  failed: NEEDS_APPROVAL,
  cancelled: NEEDS_APPROVAL,
};

export const command = commandOnBills('retry')
  .argument('[customers...]', 'Stripe customer ids; without any, every declined or waiting bill')
  .addOption(reasonOption('why, for the record'))
  .action((period: string, customers: string[], flags: InterventionFlags & { reason?: string }) =>
    intervene(period, customers, flags, {
      done: 'made due',
      charges: true,
      commit: (connections, choice) =>
        retry(connections, choice, { actor: actor(), reason: flags.reason }),
      remarkOn,
      byStatus: NOT_RETRIED,
    }),
  );

function remarkOn({ status, becoming, methodBarred }: ChosenBill): Remark | undefined {
  if (becoming === 'pending') return { text: 'tried as soon as its correction takes effect' };
  if (becoming !== null) return { text: `not retried: it is about to be ${becoming}` };
  if (status === 'needs_customer' && methodBarred) {
    return { text: 'that payment method is never tried again' };
  }
  return NOT_RETRIED[status];
}
