import type { Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';

export interface StripeAccount {
  account: string;
  livemode: boolean;
}

/** Ties a new ledger to this account and mode, and refuses any other ever after. */
export async function bindAccount(database: Queryable, offered: StripeAccount): Promise<void> {
  await database.query(
    'INSERT INTO billonce.account (stripe_account, livemode) VALUES ($1, $2) ON CONFLICT DO NOTHING',
    [offered.account, offered.livemode],
  );
  await refuseOtherAccount(database, offered);
}

export async function refuseOtherAccount(
  database: Queryable,
  offered: StripeAccount,
): Promise<void> {
  const { rows } = await database.query<StripeAccount>(
    'SELECT stripe_account AS account, livemode FROM billonce.account',
  );
  const other = rows.find((bound) => describeAccount(bound) !== describeAccount(offered));
  if (other === undefined) return;
  throw new Refusal(
    `This ledger belongs to ${describeAccount(other)}, but the Stripe key is for ${describeAccount(offered)}. ` +
      'Use that key again, or give this account a ledger of its own with BILLONCE_HOME or DATABASE_URL.',
  );
}

export function describeAccount({ account, livemode }: StripeAccount): string {
  return `${account} in ${livemode ? 'live' : 'test'} mode`;
}
