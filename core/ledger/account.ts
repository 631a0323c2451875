import type { Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';

export interface StripeAccount {
  /** Its id, or else `key:` and the fingerprint of a key whose account was not known. */
  account: string;
  livemode: boolean;
}

/** Whether the offered key finds this object in Stripe. */
export type FindsObject = (kind: 'payment_intents' | 'customers', id: string) => Promise<boolean>;

/** Enough that a few deleted or mistyped customers do not decide. */
const OBJECTS_TRIED = 5;

/** Ties a new ledger to this account and mode, and refuses any other ever after. */
export async function bindAccount(
  database: Queryable,
  offered: StripeAccount,
  finds?: FindsObject,
): Promise<void> {
  await database.query(
    'INSERT INTO billonce.account (stripe_account, livemode) VALUES ($1, $2) ON CONFLICT DO NOTHING',
    [offered.account, offered.livemode],
  );
  const oldName = await refuseOtherAccount(database, offered, finds);
  if (oldName === undefined) return;
  await database.query(
    'UPDATE billonce.account SET stripe_account = $1 WHERE stripe_account = $2',
    [offered.account, oldName],
  );
}

/** Gives the ledger's name for the account, if that is the same account under another name. */
export async function refuseOtherAccount(
  database: Queryable,
  offered: StripeAccount,
  finds?: FindsObject,
): Promise<string | undefined> {
  const { rows } = await database.query<StripeAccount>(
    'SELECT stripe_account AS account, livemode FROM billonce.account',
  );
  const other = rows.find((bound) => describeAccount(bound) !== describeAccount(offered));
  if (other === undefined) return undefined;
  const mayBeSame =
    other.livemode === offered.livemode &&
    [other, offered].some(({ account }) => account.startsWith('key:'));
  if (mayBeSame && finds && (await findsLedgersObjects(database, finds))) return other.account;
  throw new Refusal(
    `This ledger belongs to ${describeAccount(other)}, but the Stripe key is for ${describeAccount(offered)}. ` +
      "Use a key of the ledger's account, or give this account a ledger of its own with BILLONCE_HOME or DATABASE_URL.",
  );
}

export function describeAccount({ account, livemode }: StripeAccount): string {
  return `${account} in ${livemode ? 'live' : 'test'} mode`;
}

/**
 * A PaymentIntent exists in one account only. Customers can be copied to another with their ids,
 * so they count only while the ledger has made no PaymentIntent. With no bills, any key will do.
 */
async function findsLedgersObjects(database: Queryable, finds: FindsObject): Promise<boolean> {
  for (const [kind, column] of [
    ['payment_intents', 'coalesce(payment_intent, canceled_intents[1])'],
    ['customers', 'customer'],
  ] as const) {
    const { rows } = await database.query<{ id: string }>(
      `SELECT ${column} AS id FROM billonce.bills
       WHERE NOT set_aside AND ${column} IS NOT NULL LIMIT ${OBJECTS_TRIED}`,
    );
    for (const { id } of rows) if (await finds(kind, id)) return true;
    if (rows.length > 0) return false;
  }
  return true;
}
