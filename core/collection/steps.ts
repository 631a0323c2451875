import type { Context } from '../context.js';
import type { AttemptRef } from '../domain/bill.js';
import type { Outcome } from '../domain/outcome.js';
import { BILLONCE, changeRunState } from '../ledger/runs.js';
import { bugReason, isBug } from '../platform/bugs.js';
import { MINUTE_MS } from '../platform/duration.js';
import { Blocked } from '../stripe/answer.js';
import { holdOrPutOff } from './bug-holds.js';
import { cancelPayment, charge, pollPayment } from './charge.js';
import type { AttemptResult, BillSteps, Passed } from './collect-bill.js';
import { confirm } from './confirm.js';
import { reserve } from './reserve.js';

/** A halted run still polls bills in flight, so one that hit a bug is postponed this long. */
const PUT_OFF_MS = 5 * MINUTE_MS;

/** A step throws only in an outage. A rejected key or a bug is a result, since no retry would help. */
export function billSteps(context: Context): BillSteps {
  function step<Result>(
    run: (context: Context, ref: AttemptRef) => Promise<Result>,
  ): (ref: AttemptRef) => Promise<Result | Outcome | Passed> {
    return (ref) =>
      run(context, ref).catch(async (error: unknown): Promise<Outcome | Passed> => {
        if (isBug(error)) return { kind: 'passed', ...(await stopForBug(context, ref, error)) };
        if (!(error instanceof Blocked)) throw error;
        return { kind: 'blocked', reason: error.message, neverSent: false };
      });
  }

  return {
    reserve: step(reserve),
    charge: step(charge),
    follow: step(pollPayment),
    withdraw: step(cancelPayment),
    confirm: (ref, outcome) =>
      confirm(context, ref, outcome).catch((error: unknown) => {
        if (!isBug(error)) throw error;
        return stopForBug(context, ref, error);
      }),
  };
}

/** Holds the bill on which a bug occurred. If its money may be moving, halts the run instead. */
async function stopForBug(
  { database }: Context,
  ref: AttemptRef,
  error: unknown,
): Promise<AttemptResult> {
  const reason = bugReason(error);
  const bill = await holdOrPutOff(database, ref, reason, PUT_OFF_MS);
  if (bill === undefined) return {};
  // Counts toward a decline spike, so that a bug which affects every bill soon pauses the run.
  if (bill.held) return { status: 'held', firstTry: 'refused' };
  const by = { actor: BILLONCE, reason: `${reason} (the bill of ${bill.customer})` };
  await changeRunState(database, bill, 'halt', by);
  return { runStopped: true };
}
