import { type FindsObject, type StripeAccount, bindAccount } from '../ledger/account.js';
import type { Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import type { Gateway } from '../stripe/gateway.js';

/** Binds the ledger to the key's account, and reads from Stripe only if the names leave a doubt. */
export function confirmAccount(
  database: Queryable,
  offered: StripeAccount,
  gateway: () => Gateway | Promise<Gateway>,
): Promise<void> {
  return bindAccount(database, offered, findingThrough(gateway));
}

function findingThrough(gateway: () => Gateway | Promise<Gateway>): FindsObject {
  return async (kind, id) => {
    const answer = await (
      await gateway()
    ).read<{ object: string }>((stripe) =>
      kind === 'customers' ? stripe.customers.retrieve(id) : stripe.paymentIntents.retrieve(id),
    );
    if (answer.kind === 'ok') return true;
    if (answer.kind === 'rejected' && answer.code === 'resource_missing') return false;
    const cause = 'reason' in answer ? answer.reason : answer.kind;
    const message = `Cannot tell whether the Stripe key is for this ledger's account: ${cause}`;
    throw answer.kind === 'blocked' ? new Refusal(message) : new Error(message);
  };
}
