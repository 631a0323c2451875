import type { Passed } from '../core/collection/collect-bill.js';
import type { AttemptRef } from '../core/domain/bill.js';
import type { Outcome } from '../core/domain/outcome.js';
import { cancelIntent, readIntent } from '../core/stripe/intents.js';
import type { ActivityContext } from './context.js';

const NOTHING_TO_DO: Passed = { kind: 'passed', runStopped: false };

export async function follow(
  context: ActivityContext,
  ticket: AttemptRef,
): Promise<Outcome | Passed> {
  const bill = await context.bills.read(ticket.key);
  return bill?.paymentIntent ? readIntent(context.gateway, bill.paymentIntent) : NOTHING_TO_DO;
}

export async function withdraw(
  context: ActivityContext,
  ticket: AttemptRef,
): Promise<Outcome | Passed> {
  const bill = await context.bills.read(ticket.key);
  if (!bill?.closing) return NOTHING_TO_DO;
  if (bill.paymentIntent === null) return { kind: 'no_intent' };
  return cancelIntent(context.gateway, bill, bill.paymentIntent);
}
