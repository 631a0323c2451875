import type { Allocation } from '../../domain/invoice.js';
import type { Reason } from '../../domain/reasons.js';
import type { ListedRow } from './customer.js';
import type { Share } from './identity.js';
import type { KnownBill } from './known-bills.js';

/** What a plan does about one invoice. `from` is where the invoice stands now. */
export type Verdict =
  | { kind: 'collect'; allocation: Allocation; from?: Share; finding?: Reason }
  | { kind: 'leave'; bill: KnownBill }
  | { kind: 'stop'; allocation: Allocation; from?: Share; reason: Reason }
  /** An adjustment that is no longer needed. Unlike a stop, it waives nothing. */
  | { kind: 'withdraw'; from: Share }
  /** A bill that this plan may not restart must not go on as it is. */
  | { kind: 'hold'; allocation: Allocation; from: Share }
  /** `owedMinor` is given if only a part of the row can still be owed. */
  | { kind: 'reject'; reason: Reason; owedMinor?: number }
  | { kind: 'defer'; reason: Reason; leftMinor?: number }
  | { kind: 'refund'; from: Share; amountMinor: number };

export type Judged = Verdict & { row: ListedRow };

export function allocationOf(row: ListedRow, recurrence?: number): Allocation {
  const { hash, reference, amountMinor, description, taxMinor, issuedOn, dueOn, sourceId } = row;
  const facts = { reference, description, taxMinor, issuedOn, dueOn, sourceId };
  return { hash, recurrence: recurrence === 0 ? undefined : recurrence, amountMinor, ...facts };
}

export function isAdjustment({ allocation }: Share): boolean {
  return allocation.amountMinor > 0 && allocation.totalMinor !== undefined;
}

export function totalOf({ totalMinor, amountMinor }: Allocation): number {
  return totalMinor ?? amountMinor;
}
