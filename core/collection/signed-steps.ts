import { createHmac, timingSafeEqual } from 'node:crypto';
import type { Context } from '../context.js';
import type { AttemptRef } from '../domain/bill.js';
import { type Outcome, isNews } from '../domain/outcome.js';
import { messageOf } from '../platform/errors.js';
import { redactSecrets } from '../platform/secrets.js';
import type { BillSteps } from './collect-bill.js';

type Signed = Outcome & { signature?: unknown };

const MAX_FAILURES_KEPT = 1000;

/**
 * The steps as Temporal may call them. Whoever reaches Temporal can hand `confirm` any outcome, so
 * it records only one that a worker signed for that bill and attempt, and otherwise reads Stripe.
 */
export function signedSteps({ bills }: Context, signingKey: string, steps: BillSteps): BillSteps {
  /** Why each bill's latest step failed. Kept here, since the reason that a workflow gives is unsigned. */
  const failures = new Map<string, string>();

  function signatureOf({ key, attempt }: AttemptRef, outcome: object): string {
    return createHmac('sha256', signingKey)
      .update(JSON.stringify([key, attempt, outcome]))
      .digest('base64url');
  }

  function signing<Result extends object>(
    step: (ref: AttemptRef) => Promise<Result>,
  ): (ref: AttemptRef) => Promise<Result> {
    return async (ref) => {
      const result = await step(ref).catch((error: unknown) => {
        if (failures.size >= MAX_FAILURES_KEPT) failures.clear();
        failures.set(ref.key, redactSecrets(messageOf(error)));
        throw error;
      });
      return { ...result, signature: signatureOf(ref, result) };
    };
  }

  function verified(ref: AttemptRef, { signature, ...outcome }: Signed): Outcome | undefined {
    const given = Buffer.from(String(signature));
    const expected = Buffer.from(signatureOf(ref, outcome));
    const isSigned = given.length === expected.length && timingSafeEqual(given, expected);
    // These two are signed like any result of a step, but are not outcomes to record.
    return isSigned && !['reserved', 'passed'].includes(outcome.kind) ? outcome : undefined;
  }

  /** If the PaymentIntent is unchanged, the bill is postponed, as after any fault. */
  async function askStripe(ref: AttemptRef): Promise<Outcome> {
    const seen = await steps.follow(ref).catch(() => undefined);
    const bill = await bills.read(ref.key);
    if (bill && seen && seen.kind !== 'passed' && isNews(bill, seen)) return seen;
    return { kind: 'fault', reason: failures.get(ref.key) ?? 'a step gave no usable answer' };
  }

  return {
    reserve: signing(steps.reserve),
    charge: signing(steps.charge),
    follow: signing(steps.follow),
    withdraw: signing(steps.withdraw),
    async confirm(ref, claimed) {
      return steps.confirm(ref, verified(ref, claimed) ?? (await askStripe(ref)));
    },
  };
}
