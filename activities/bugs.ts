import { holdOrPutOff } from '../core/collection/bug-holds.js';
import type { AttemptResult } from '../core/collection/collect-bill.js';
import type { AttemptRef } from '../core/domain/bill.js';
import type { RunName } from '../core/domain/run.js';
import { BILLONCE, changeRunState } from '../core/ledger/runs.js';
import { bugReason, isBug } from '../core/platform/bugs.js';
import { MINUTE_MS } from '../core/platform/duration.js';
import type { ActivityContext } from './context.js';

/** A stopped run goes on following a bill whose money may be moving, so that bill is put off. */
const PUT_OFF_MS = 5 * MINUTE_MS;

/** Holds the bill that a bug was met on. If its money may be moving, halts the run instead. */
export async function stopForBug(
  { database }: ActivityContext,
  ticket: AttemptRef,
  error: unknown,
): Promise<AttemptResult> {
  const reason = bugReason(error);
  const bill = await holdOrPutOff(database, ticket, reason, PUT_OFF_MS);
  if (bill === undefined) return {};
  // Counted as a refusal, so that a bug which every bill meets soon pauses the run.
  if (bill.held) return { status: 'held', firstTry: 'refused' };
  const by = { actor: BILLONCE, reason: `${reason} (the bill of ${bill.customer})` };
  await changeRunState(database, bill, 'halt', by);
  return { runStopped: true };
}

/** Halts the run on a bug. The activity still fails and is retried, so an upgrade lets it go on. */
export function haltingOnBug<Name extends RunName, Rest extends unknown[], Result>(
  activity: (context: ActivityContext, name: Name, ...rest: Rest) => Promise<Result>,
): typeof activity {
  return (context, name, ...rest) =>
    activity(context, name, ...rest).catch(async (error: unknown) => {
      const by = { actor: BILLONCE, reason: bugReason(error) };
      if (isBug(error)) await changeRunState(context.database, name, 'halt', by);
      throw error;
    });
}
