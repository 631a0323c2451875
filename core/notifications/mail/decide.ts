import { chooseMethod } from '../../collection/choose-method.js';
import type { Context } from '../../context.js';
import { readBills } from '../../ledger/bills.js';
import type { Queryable } from '../../platform/database.js';
import { lookUpMethod } from '../../stripe/default-method.js';
import { readIntent } from '../../stripe/intents.js';
import { readAllowance } from './messages.js';
import { readOpenBills } from './open-bills.js';
import type { NextLook, QueueEntry } from './queue.js';
import { type Draft, draftFor } from './rules.js';

/** What the ledger says to send now, or else when to look again. */
export async function decide(
  database: Queryable,
  entry: QueueEntry,
  runCap: number | undefined,
): Promise<Draft | NextLook> {
  const { customer, planId } = entry;
  const draft = planId
    ? await draftAdvanceNotice(database, entry)
    : draftFor(customer, await readOpenBills(database, customer));
  if (!('kind' in draft)) return draft;

  const { customerCappedUntil, runIsCapped } = await readAllowance(database, draft, runCap);
  // The window would end before the cap lifts, and a bill has only one final notice.
  if (customerCappedUntil && draft.kind !== 'final_notice') return { at: customerCappedUntil };
  if (!runIsCapped) return draft;
  const run = `${draft.series} ${draft.period}`;
  return { soon: true, problem: `${run} has reached its cap: raise BILLONCE_MAIL_RUN_CAP` };
}

async function draftAdvanceNotice(
  database: Queryable,
  { customer, planId }: QueueEntry,
): Promise<Draft | NextLook> {
  const { rows } = await database.query<Omit<Draft, 'bills'>>(
    `SELECT need AS kind, customer, series, period, card_expiry AS "cardExpiry"
     FROM billonce.advance_notices WHERE (plan_id, customer) = ($1, $2)`,
    [planId, customer],
  );
  return rows[0] ? { ...rows[0], bills: [] } : { at: null };
}

/** The ledger trails Stripe by a poll. Meanwhile the customer may have paid, or saved a card. */
export async function isOutdatedInStripe(context: Context, draft: Draft): Promise<boolean> {
  const { database, gateway } = context;
  if (draft.bills.length === 0) {
    const method = await lookUpMethod(gateway, draft.customer);
    if (typeof method === 'string') return draft.kind !== 'no_method' || method === 'unreadable';
    return draft.kind !== 'expired_card' || method.cardExpiry !== draft.cardExpiry;
  }
  const keys = draft.bills.map(({ key }) => key);
  for (const bill of await readBills(database, keys)) {
    if (bill === undefined) return true;
    const choice = await chooseMethod(context, bill);
    if (choice.kind === 'chosen') {
      const isNew = choice.bill.paymentMethod !== choice.bill.declined?.paymentMethod;
      if (isNew || bill.status === 'needs_customer') return true;
    }
    const seen = bill.paymentIntent && (await readIntent(gateway, bill.paymentIntent));
    if (seen && seen.kind !== 'declined' && seen.kind !== 'idle') return true;
  }
  return false;
}
