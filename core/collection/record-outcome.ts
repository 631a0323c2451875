import type { AttemptRef, Bill } from '../domain/bill.js';
import { type Decline, blocksMethod } from '../domain/declines.js';
import type { Outcome } from '../domain/outcome.js';
import { describeReason } from '../domain/reasons.js';
import type { BillStore } from '../ledger/bill-store.js';
import type { BillChange } from '../ledger/bills.js';
import type { Queryable } from '../platform/database.js';
import type { Settings } from '../platform/settings.js';
import { applyOutcome } from './apply-outcome.js';
import { blockMethod } from './blocked-methods.js';

/**
 * Every outcome reaches the ledger through here, whether a child, an event or a reconciliation
 * learned of it. Gives the bill before and after; they are one object if nothing changed.
 */
export async function recordOutcome(
  context: { database: Queryable; bills: BillStore; settings: Settings },
  ref: AttemptRef,
  outcome: Outcome,
): Promise<{ before: Bill; after: Bill } | undefined> {
  const settleWaitMs = context.settings.BILLONCE_SETTLE_WAIT;
  for (;;) {
    const before = await context.bills.read(ref.key);
    if (before === undefined) return undefined;
    const after = applyOutcome(before, ref, outcome, { ...before, settleWaitMs });
    if (after === before) return { before, after };
    // First, so that a crash cannot record the decline and lose the block.
    if (outcome.kind === 'declined') await blockIfGone(context.database, before, outcome.decline);
    const closesAttempt = attemptResult(before, after, outcome);
    const chargedAtMs = outcome.kind === 'succeeded' ? outcome.chargedAtMs : undefined;
    const change = { bill: after, version: before.version, closesAttempt, chargedAtMs };
    const saved = await context.bills.save(change);
    if (saved) return { before, after };
  }
}

async function blockIfGone(database: Queryable, bill: Bill, decline: Decline): Promise<void> {
  const { code, fingerprint } = decline;
  const id = decline.paymentMethod ?? (bill.openAttempt ? bill.paymentMethod : null);
  if (id && blocksMethod(decline))
    await blockMethod(database, bill.customer, { id, fingerprint }, code);
}

function attemptResult(bill: Bill, next: Bill, outcome: Outcome): BillChange['closesAttempt'] {
  const closesOpenAttempt = next.attempt > bill.attempt;
  // A debit's result, or a late one, belongs to the attempt before.
  const settlesEarlierAttempt =
    next.status !== bill.status &&
    (bill.status === 'processing' || bill.status === 'unknown') &&
    'paymentIntent' in outcome;
  if (!closesOpenAttempt && !settlesEarlierAttempt) return undefined;
  const declineCode = outcome.kind === 'declined' ? outcome.decline.code : null;
  return {
    number: closesOpenAttempt ? bill.attempt : bill.attempt - 1,
    outcome: outcome.kind,
    reason: 'reason' in outcome && outcome.reason ? describeReason(outcome.reason) : declineCode,
    charge: 'charge' in outcome ? outcome.charge : null,
    requestId: (closesOpenAttempt && 'requestId' in outcome ? outcome.requestId : null) ?? null,
  };
}
