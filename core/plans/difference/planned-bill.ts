import type { Details } from '../../domain/bill.js';
import type { Money } from '../../domain/money.js';
import type { Reason } from '../../domain/reasons.js';
import type { Status } from '../../domain/statuses.js';
import type { ListedRow } from './customer.js';
import { type KnownBill, isRejectedRow } from './known-bills.js';

/**
 * What a plan shows of a bill.
 * - `new`: there is no such bill yet.
 * - `unchanged`: it stays as it is, paid or not.
 * - `reopened`: a failed or cancelled bill starts again.
 * - `corrected`: an unpaid bill takes new terms or stops, once its PaymentIntent is seen cancelled.
 * - `found`: Stripe has another ledger's payment for it.
 * - `elsewhere`: another run has the invoices.
 * - `left`: it is not collected now, being a credit or not yet due.
 * - `too_late`, `drops`: a rejected row that differs from a paid invoice, or may be a reissue.
 */
export type Effect =
  | 'new'
  | 'unchanged'
  | 'reopened'
  | 'corrected'
  | 'found'
  | 'elsewhere'
  | 'left'
  | 'too_late'
  | 'drops';

/** One row of `plan_bills`: what approval does to one bill, and what the plan shows of that. */
export interface PlannedBill extends Money {
  key: string;
  isRejectedRow: boolean;
  /** The source's lines that it answers. */
  lines: number[];
  details: Details;
  /** What the bill is to become. A debit in flight does so only if it fails. */
  status: Status;
  reason: Reason | null;
  action: 'insert' | 'amend' | 'delete' | 'refund' | null;
  /** The version of the bill that an amendment was decided on. */
  version?: number;
  /** Null for what is not shown among the plan's bills. */
  effect: Effect | null;
  /** Where it differs from `status`. */
  statusShown?: Status;
  before?: Money;
  refund?: { billKey: string; part: number; invoice: string };
}

export function linesOf(items: { row?: ListedRow }[]): number[] {
  return [...new Set(items.flatMap(({ row }) => row?.line ?? []))].sort((a, b) => a - b);
}

/** A bill that the plan does not touch. */
export function asItStands(bill: KnownBill, lines: number[]): PlannedBill {
  const { key, amountMinor, currency, status, reason } = bill;
  return {
    key,
    isRejectedRow: isRejectedRow(bill),
    lines,
    amountMinor,
    currency,
    details: { references: bill.details.references },
    status,
    reason,
    action: null,
    effect: bill.isHere ? 'unchanged' : 'elsewhere',
  };
}
