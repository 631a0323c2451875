import type { Context } from '../context.js';
import type { Reason } from '../domain/reasons.js';
import type { StoredBill } from '../ledger/bills.js';
import { PAYMENT_LISTS, listPayments } from '../stripe/listed-payments.js';
import { holdFor } from './evidence.js';
import { matchBill } from './match-payments.js';
import { type PaymentsBesideBill, paymentsBeside } from './other-payments.js';
import { readAgain } from './search-stripe.js';
import { noteUnmatched } from './unmatched-payments.js';

export type Check =
  | { kind: 'clear' }
  /** The bill has changed, and must be read again. */
  | { kind: 'matched' }
  | { kind: 'held'; reason: Reason };

/**
 * Whether the debt has been paid in some other way. A prompt first try goes by the last search, and
 * makes no call. A late one reads the customer's payments.
 */
export async function checkBeforeTry(context: Context, bill: StoredBill): Promise<Check> {
  const { database, gateway } = context;
  if (!bill.tryIsLate && !bill.hasOtherPayments) return { kind: 'clear' };
  const readOthers = async (): Promise<PaymentsBesideBill> =>
    (await paymentsBeside(database, [bill.key]))[0] as PaymentsBesideBill;

  let others = await readOthers();
  if (bill.tryIsLate) {
    const span = { customer: bill.customer, sinceMs: others.sinceMs };
    for (const list of PAYMENT_LISTS) {
      for await (const page of listPayments(gateway, list, span)) {
        await noteUnmatched(database, page.payments);
      }
    }
    others = await readOthers();
  }
  if (await matchBill(context, bill.key, others.payments, { unpaid: 'match' })) {
    return { kind: 'matched' };
  }

  const suspicion = holdFor(bill, others);
  if (suspicion === undefined) return { kind: 'clear' };
  // An old one may since have been refunded or cancelled.
  const ids = suspicion.payments.map(({ id }) => id);
  await readAgain(database, gateway, ids);
  const hold = holdFor(bill, await readOthers());
  return hold ? { kind: 'held', reason: hold.reason } : { kind: 'clear' };
}
