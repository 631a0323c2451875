import { createHmac, timingSafeEqual } from 'node:crypto';
import { ApplicationFailure } from '@temporalio/common';
import { z } from 'zod';
import type { BillSteps } from '../core/collection/collect-bill.js';
import type { AttemptRef } from '../core/domain/bill.js';
import { type Outcome, isNews } from '../core/domain/outcome.js';
import { messageOf } from '../core/platform/errors.js';
import { redactSecrets } from '../core/platform/secrets.js';
import type { ActivityContext } from './context.js';

type Signed = Outcome & { signature?: unknown };

const ATTEMPT_REF = z.object({ key: z.string().regex(/^[\w-]+$/), attempt: z.int32() });
const MAX_FAILURES_KEPT = 1000;

/**
 * The steps as Temporal may call them. Whoever reaches Temporal can hand `confirm` any outcome, so
 * it records only one that a worker signed for that bill and attempt, and otherwise reads Stripe.
 */
export function signedSteps({ bills, signingKey }: ActivityContext, steps: BillSteps): BillSteps {
  /** Why each bill's latest step failed. A workflow's account of that cannot be trusted either. */
  const failures = new Map<string, string>();

  function signatureOf({ key, attempt }: AttemptRef, outcome: object): string {
    return createHmac('sha256', signingKey)
      .update(JSON.stringify([key, attempt, outcome]))
      .digest('base64url');
  }

  function signing<Result extends object>(
    step: (ticket: AttemptRef) => Promise<Result>,
  ): (ticket: AttemptRef) => Promise<Result> {
    return async (given) => {
      const ticket = readAttemptRef(given);
      const result = await step(ticket).catch((error: unknown) => {
        if (failures.size >= MAX_FAILURES_KEPT) failures.clear();
        failures.set(ticket.key, redactSecrets(messageOf(error)));
        throw error;
      });
      return { ...result, signature: signatureOf(ticket, result) };
    };
  }

  function verified(ticket: AttemptRef, { signature, ...outcome }: Signed): Outcome | undefined {
    const given = Buffer.from(String(signature));
    const expected = Buffer.from(signatureOf(ticket, outcome));
    const isSigned = given.length === expected.length && timingSafeEqual(given, expected);
    // A step's other results are signed too, and are no outcomes.
    return isSigned && !['reserved', 'passed'].includes(outcome.kind) ? outcome : undefined;
  }

  /** If Stripe has no news, the bill is put off, as after any fault. */
  async function askStripe(ticket: AttemptRef): Promise<Outcome> {
    const seen = await steps.follow(ticket).catch(() => undefined);
    const bill = await bills.read(ticket.key);
    if (bill && seen && seen.kind !== 'passed' && isNews(bill, seen)) return seen;
    return { kind: 'fault', reason: failures.get(ticket.key) ?? 'a step gave no usable answer' };
  }

  return {
    reserve: signing(steps.reserve),
    charge: signing(steps.charge),
    follow: signing(steps.follow),
    withdraw: signing(steps.withdraw),
    async confirm(given, claimed) {
      const ticket = readAttemptRef(given);
      return steps.confirm(ticket, verified(ticket, claimed) ?? (await askStripe(ticket)));
    },
  };
}

/** A malformed one would pass for a bug, and hold its bill. */
function readAttemptRef(given: unknown): AttemptRef {
  const { data } = ATTEMPT_REF.safeParse(given);
  if (data === undefined) throw ApplicationFailure.nonRetryable('The input names no attempt.');
  return data;
}
