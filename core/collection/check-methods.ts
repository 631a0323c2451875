import type { Context } from '../context.js';
import { MINUTE_MS } from '../platform/duration.js';
import { RETENTION_MS, methodEventsSince } from '../stripe/events.js';
import {
  finishMethodCheck,
  forgetChangedMethods,
  forgetPlannedMethods,
  startMethodCheck,
} from './method-checks.js';

/** Covers the difference between clocks, and an event that joins the list late. */
const OVERLAP_MS = 5 * MINUTE_MS;

/** By plan id, which is random, so that ledgers in one process do not meet here. */
const running = new Map<string, Promise<void>>();

/**
 * Forgets those of a plan's payment methods that may have changed in Stripe. It costs a read for
 * each hundred changes, and bills that ask at the same time share it.
 */
export function checkMethods(context: Context, planId: string): Promise<void> {
  const check =
    running.get(planId) ?? readChanges(context, planId).finally(() => running.delete(planId));
  running.set(planId, check);
  return check;
}

async function readChanges({ database, gateway }: Context, planId: string): Promise<void> {
  const check = await startMethodCheck(database, planId);
  if (check === undefined || check.startedAtMs - check.sinceMs > RETENTION_MS) {
    await forgetPlannedMethods(database, planId);
  } else {
    for await (const page of methodEventsSince(gateway, check.sinceMs - OVERLAP_MS)) {
      await forgetChangedMethods(database, page.events);
    }
  }
  if (check) await finishMethodCheck(database, check);
}
