import { holdsMoney } from '../../domain/listed-payment.js';
import type { Reason } from '../../domain/reasons.js';
import type { Setting } from './charges.js';
import { type KnownBill, endedUnpaid } from './known-bills.js';

/** Each thing that a bill is held for, or was when its window ended. */
export function findingsIn(reason: Reason | null | undefined): Reason[] {
  if (reason === null || reason === undefined) return [];
  if (typeof reason === 'string') return [reason];
  if (reason.code === 'window_ended') return findingsIn(reason.last);
  return reason.code === 'several_findings' ? reason.findings : [reason];
}

/**
 * Those of a bill's findings that outlast a later plan, which might not find them again. Only a
 * release, their own override or another amount answers them.
 */
export function lastingFindings(
  bill: KnownBill,
  isSameAmount: boolean,
  { customer, terms }: Setting,
): Reason[] {
  if (bill.status !== 'held' && !endedUnpaid(bill)) return [];
  const stillStands = (id: string): boolean =>
    customer.payments?.some((payment) => payment.id === id && holdsMoney(payment)) === true;
  return findingsIn(bill.reason).filter((finding) => {
    if (typeof finding === 'string') return false;
    switch (finding.code) {
      case 'listed_otherwise':
      case 'other_run_stopped':
        return true;
      case 'suspected_duplicate':
        return isSameAmount && !terms.allowLookAlikes && finding.payments.some(stillStands);
      // Within its run it is found again, for as long as the other bill counts as billed.
      case 'equal_bill':
        return isSameAmount && !terms.allowLookAlikes && !bill.isHere;
      case 'large_amount':
        return isSameAmount && terms.largeAmountFactor !== undefined;
      default:
        return false;
    }
  });
}
