import type { Context } from '../context.js';
import { afterRenewal, mayTryMethod } from '../domain/bill.js';
import { MISSING_METHOD_REASONS, type SavedMethod } from '../domain/methods.js';
import type { Outcome } from '../domain/outcome.js';
import type { StoredBill } from '../ledger/bills.js';
import { lookUpMethod, readMethod } from '../stripe/default-method.js';
import { findBlock } from './blocked-methods.js';

export type MethodChoice =
  /** The bill with the method to try. Nothing has been saved. */
  { kind: 'chosen'; bill: StoredBill } | Extract<Outcome, { kind: 'no_method' }>;

/** The row's own method, or else the customer's. Most first tries need no read for this. */
export async function chooseMethod(
  { database, gateway }: Context,
  bill: StoredBill,
): Promise<MethodChoice> {
  const known = bill.terms.details.paymentMethod ?? (bill.methodIsChecked && bill.paymentMethod);
  const found = known ? { id: known } : await lookUpMethod(gateway, bill.customer);
  if (found === 'none') return { kind: 'no_method' };
  if (typeof found === 'string')
    return { kind: 'no_method', reason: MISSING_METHOD_REASONS[found] };

  const { id } = found;
  const mayBeRenewed = id === bill.declined?.paymentMethod && 'cardVersion' in bill.declined;
  const isInDoubt = mayBeRenewed || bill.hasBlockedMethod;
  const method: SavedMethod =
    isInDoubt && !('fingerprint' in found) ? await readMethod(gateway, id) : found;
  const current = mayBeRenewed ? afterRenewal(bill, method.cardVersion) : bill;
  if (!mayTryMethod(current, id)) return { kind: 'no_method' };

  const mayBeBlocked = bill.hasBlockedMethod || method.fingerprint !== undefined;
  const code = mayBeBlocked && (await findBlock(database, bill.customer, method));
  if (code) return { kind: 'no_method', reason: { code: 'needs_new_method', declineCode: code } };
  return { kind: 'chosen', bill: { ...current, paymentMethod: id } };
}
