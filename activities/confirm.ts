import { type Timing, applyOutcome } from '../billing/apply-outcome.js';
import type { Bill, Ticket } from '../billing/bill.js';
import type { Turn } from '../billing/collect-bill.js';
import type { Outcome } from '../billing/outcome.js';
import type { BillChange } from '../ledger/bills.js';
import { BILLONCE, changeRunState } from '../ledger/runs.js';
import type { ActivityContext } from './context.js';

type Recording = Pick<ActivityContext, 'bills' | 'database' | 'settings'>;

/** Every outcome, however it was learned, reaches the ledger through here. */
export async function confirm(context: Recording, ticket: Ticket, outcome: Outcome): Promise<Turn> {
  const bill = await context.bills.read(ticket.key);
  if (bill === undefined) return {};
  if (outcome.kind === 'blocked') {
    await changeRunState(context.database, bill, 'halt', {
      actor: BILLONCE,
      reason: outcome.reason,
    });
  }
  const timing: Timing = { ...bill, settleWaitMs: context.settings.BILLONCE_SETTLE_WAIT };
  const next = applyOutcome(bill, ticket, outcome, timing);
  if (next === bill) return { status: bill.status };

  const closesAttempt = attemptResult(bill, next, outcome);
  const saved = await context.bills.save({ bill: next, version: bill.version, closesAttempt });
  if (!saved) return confirm(context, ticket, outcome);
  return {
    status: next.status,
    runStopped: outcome.kind === 'blocked',
    firstTry:
      (bill.openAttempt?.priorStatus ?? bill.status) === 'pending'
        ? FIRST_TRY[outcome.kind]
        : undefined,
  };
}

/** An outage is not counted: it passes by itself, and the run should go on when it does. */
const FIRST_TRY: Partial<Record<Outcome['kind'], Turn['firstTry']>> = {
  succeeded: 'accepted',
  processing: 'accepted',
  declined: 'refused',
  rejected: 'refused',
  refused: 'refused',
};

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
    reason: 'reason' in outcome ? outcome.reason : declineCode,
    charge: 'charge' in outcome ? outcome.charge : null,
    requestId: (closesOpenAttempt && 'requestId' in outcome ? outcome.requestId : null) ?? null,
  };
}
