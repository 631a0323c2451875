import type { AttemptResult } from '../core/collection/collect-bill.js';
import { recordOutcome } from '../core/collection/record-outcome.js';
import type { AttemptRef } from '../core/domain/bill.js';
import type { Outcome } from '../core/domain/outcome.js';
import { BILLONCE, changeRunState } from '../core/ledger/runs.js';
import type { ActivityContext } from './context.js';

/** An outage is not counted: it passes by itself, and the run should go on when it does. */
const FIRST_TRY: Partial<Record<Outcome['kind'], AttemptResult['firstTry']>> = {
  succeeded: 'accepted',
  processing: 'accepted',
  declined: 'refused',
  rejected: 'refused',
  refused: 'refused',
};

export async function confirm(
  context: ActivityContext,
  ticket: AttemptRef,
  outcome: Outcome,
): Promise<AttemptResult> {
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
