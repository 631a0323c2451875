import type { Ticket } from '../billing/bill.js';
import type { Turn } from '../billing/collect-bill.js';
import type { Outcome } from '../billing/outcome.js';
import { recordOutcome } from '../ledger/record-outcome.js';
import { BILLONCE, changeRunState } from '../ledger/runs.js';
import type { ActivityContext } from './context.js';

/** An outage is not counted: it passes by itself, and the run should go on when it does. */
const FIRST_TRY: Partial<Record<Outcome['kind'], Turn['firstTry']>> = {
  succeeded: 'accepted',
  processing: 'accepted',
  declined: 'refused',
  rejected: 'refused',
  refused: 'refused',
};

export async function confirm(
  context: ActivityContext,
  ticket: Ticket,
  outcome: Outcome,
): Promise<Turn> {
  const recorded = await recordOutcome(context, ticket, outcome);
  if (recorded === undefined) return {};
  const { before, after } = recorded;
  if (outcome.kind === 'blocked') {
    const by = { actor: BILLONCE, reason: outcome.reason };
    await changeRunState(context.database, before, 'halt', by);
    return { status: after.status, runStopped: true };
  }
  const wasUntried = (before.openAttempt?.priorStatus ?? before.status) === 'pending';
  return { status: after.status, firstTry: wasUntried ? FIRST_TRY[outcome.kind] : undefined };
}
