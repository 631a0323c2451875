import type { Reason } from '../domain/reasons.js';
import { wasPaid } from '../domain/statuses.js';
import type { PlannedBill } from './difference/planned-bill.js';
import { findingsIn } from './difference/lasting-holds.js';

/** The headings under which a plan lists what it does not simply charge. */
const CAUSES = {
  no_match: 'no_match',
  several_matches: 'several_matches',
  deleted: 'deleted',
  above_maximum: 'above_maximum',
  reused_reference: 'reused_reference',
  other_customer: 'other_customer',
  drops: 'drops',
  mixed_references: 'drops',
  part_of_group: 'part_of_group',
  credit_in_doubt: 'credit_in_doubt',
  renamed_credit: 'renamed_credit',
  credit_was_refunded: 'credit_was_refunded',
  too_late: 'too_late',
  not_adjustable: 'not_adjustable',
  closed_at_other_amount: 'closed',
  other_run_stopped: 'other_run',
  listed_otherwise: 'other_run',
  still_closing: 'still_closing',
  suspected_duplicate: 'look_alike',
  open_in_other_ledger: 'look_alike',
  equal_bill: 'look_alike',
  equal_skipped_row: 'look_alike',
  billed_by_stripe: 'billed_by_stripe',
  changed_match: 'changed_match',
  large_amount: 'large_amount',
  no_method: 'no_method',
  settled_in_source: 'stopped',
  paid_by_other_bill: 'stopped',
  adjustment_withdrawn: 'stopped',
  credited: 'credited',
  carried: 'below_minimum',
  not_due: 'not_due',
  credit_changed: 'credit_changed',
  earlier_total: 'earlier_total',
  paid_but_void: 'paid_but_void',
  credit_used: 'credit_left',
  credit_left: 'credit_left',
  adjusted: 'adjusted',
} as const;

/** `earlier`: it was already waiting. `ended`: it was skipped, or its money has gone back. */
export type Cause = (typeof CAUSES)[keyof typeof CAUSES] | 'earlier' | 'ended' | 'elsewhere';

/** Signs that the ledger or Stripe has the debt already. */
export const SUSPECTED_DUPLICATES: Cause[] = ['reused_reference', 'other_customer', 'look_alike'];

export function causeOf({
  reason,
  status,
  statusShown,
  action,
  effect,
  before,
}: PlannedBill): Cause | null {
  if (effect === 'found' || (effect === null && action !== 'refund')) return null;
  const named = namedCause(findingsIn(reason)[0]);
  if (action === null && effect !== 'left') {
    if (status === 'held') return named ?? 'earlier';
    if (effect === 'elsewhere' && !wasPaid(status) && status !== 'skipped') return 'elsewhere';
    if (status === 'needs_customer') return named ?? 'earlier';
    const hasEnded = status === 'skipped' || (wasPaid(status) && status !== 'paid');
    return named === 'credited' || !hasEnded ? named : 'ended';
  }
  if (status === 'needs_customer' && statusShown === undefined) return 'no_method';
  return (
    named ?? (status === 'skipped' && before ? 'stopped' : status === 'held' ? 'earlier' : null)
  );
}

function namedCause(reason: Reason | undefined): Cause | null {
  if (reason === undefined || typeof reason === 'string') return null;
  return (CAUSES as Partial<Record<string, Cause>>)[reason.code] ?? null;
}
