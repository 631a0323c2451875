import type { Context } from '../context.js';
import type { AttemptRef } from '../domain/bill.js';
import type { Outcome } from '../domain/outcome.js';
import { BILLONCE, changeRunState } from '../ledger/runs.js';
import type { AttemptResult } from './collect-bill.js';
import { recordOutcome } from './record-outcome.js';

/** An outage is not counted: it passes by itself, and the run should go on when it does. */
const FIRST_TRY: Partial<Record<Outcome['kind'], AttemptResult['firstTry']>> = {
  succeeded: 'accepted',
  processing: 'accepted',
  declined: 'refused',
  rejected: 'refused',
  refused: 'refused',
};

/** Records the outcome in the ledger. Stripe's own confirm call is made in `charge`. */
export async function confirm(
  context: Context,
  ref: AttemptRef,
  outcome: Outcome,
): Promise<AttemptResult> {
  const recorded = await recordOutcome(context, ref, outcome);
  if (recorded === undefined) return {};
  const { before, after } = recorded;
  if (outcome.kind === 'blocked') {
    const by = { actor: BILLONCE, reason: outcome.reason };
    await changeRunState(context.database, before, 'halt', by);
    return { status: after.status, runStopped: true };
  }
  const wasUntried = (before.openAttempt?.priorStatus ?? before.status) === 'pending';
  return {
    status: after.status,
    declineCode: outcome.kind === 'declined' ? outcome.decline.code : undefined,
    firstTry: wasUntried ? FIRST_TRY[outcome.kind] : undefined,
  };
}
