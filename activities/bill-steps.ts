import { ApplicationFailure } from '@temporalio/common';
import { z } from 'zod';
import type { AttemptResult, BillSteps } from '../core/collection/collect-bill.js';
import { signedSteps } from '../core/collection/signed-steps.js';
import type { AttemptRef } from '../core/domain/bill.js';
import type { ActivityContext } from './context.js';

/** Workflow code cannot ask what the namespace has, so the step that gives a status also says this. */
export type StepResult = AttemptResult & { canIndex?: boolean };

const ATTEMPT_REF = z.object({ key: z.string().regex(/^[\w-]+$/), attempt: z.int32() });

/** A bill's steps as the activities of `billCustomer`. */
export function stepActivities(context: ActivityContext, steps: BillSteps): BillSteps {
  const signed = signedSteps(context, context.signingKey, steps);

  function activity<Rest extends unknown[], Result extends object>(
    step: (ref: AttemptRef, ...rest: Rest) => Promise<Result>,
  ): typeof step {
    return async (input, ...rest) => {
      // Malformed input would fail further on as a bug does, and hold its bill.
      const { data: ref } = ATTEMPT_REF.safeParse(input);
      if (ref === undefined) throw ApplicationFailure.nonRetryable('The input names no attempt.');
      const result = await step(ref, ...rest);
      return 'status' in result ? { ...result, canIndex: context.canIndexOutcomes() } : result;
    };
  }

  return {
    reserve: activity(signed.reserve),
    charge: activity(signed.charge),
    follow: activity(signed.follow),
    withdraw: activity(signed.withdraw),
    confirm: activity(signed.confirm),
  };
}
