import type { BillSteps, Passed } from '../core/collection/collect-bill.js';
import type { AttemptRef } from '../core/domain/bill.js';
import type { Outcome } from '../core/domain/outcome.js';
import { isBug } from '../core/platform/bugs.js';
import { Blocked } from '../core/stripe/answer.js';
import { stopForBug } from './bugs.js';
import { charge } from './charge.js';
import { confirm } from './confirm.js';
import type { ActivityContext } from './context.js';
import { follow, withdraw } from './follow.js';
import { reserve } from './reserve.js';

/** No retry gets past a rejected key or a bug, so only an outage makes a step fail. */
export function billSteps(context: ActivityContext): BillSteps {
  function step<Result>(
    run: (context: ActivityContext, ticket: AttemptRef) => Promise<Result>,
  ): (ticket: AttemptRef) => Promise<Result | Outcome | Passed> {
    return (ticket) =>
      run(context, ticket).catch(async (error: unknown): Promise<Outcome | Passed> => {
        if (isBug(error)) return { kind: 'passed', ...(await stopForBug(context, ticket, error)) };
        if (!(error instanceof Blocked)) throw error;
        return { kind: 'blocked', reason: error.message, neverSent: false };
      });
  }

  const steps: BillSteps = {
    reserve: step(reserve),
    charge: step(charge),
    follow: step(follow),
    withdraw: step(withdraw),
    confirm: (ticket, outcome) =>
      confirm(context, ticket, outcome).catch((error: unknown) => {
        if (!isBug(error)) throw error;
        return stopForBug(context, ticket, error);
      }),
  };
  return context.aroundSteps?.(steps) ?? steps;
}
