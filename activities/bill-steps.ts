import type { Ticket } from '../billing/bill.js';
import type { BillSteps } from '../billing/collect-bill.js';
import type { Outcome } from '../billing/outcome.js';
import { Blocked } from '../payments/answer.js';
import { charge } from './charge.js';
import { confirm } from './confirm.js';
import type { ActivityContext } from './context.js';
import { follow, withdraw } from './follow.js';
import { reserve } from './reserve.js';

export function billSteps(context: ActivityContext): BillSteps {
  /** No retry gets past a rejected key, so that is an outcome and not a failure. */
  function step<Result>(
    run: (context: ActivityContext, ticket: Ticket) => Promise<Result>,
  ): (ticket: Ticket) => Promise<Result | Outcome> {
    return (ticket) =>
      run(context, ticket).catch((error: unknown) => {
        if (!(error instanceof Blocked)) throw error;
        return { kind: 'blocked', reason: error.message, neverSent: false };
      });
  }

  const steps: BillSteps = {
    reserve: step(reserve),
    charge: step(charge),
    follow: step(follow),
    withdraw: step(withdraw),
    confirm: (ticket, outcome) => confirm(context, ticket, outcome),
  };
  return context.aroundSteps?.(steps) ?? steps;
}
