import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Transaction } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import type { Effect } from './difference/planned-bill.js';
import { type Stakes, stakesOf } from './plan-summary.js';
import { type Plan, findPlan } from './review.js';
import { sumOf } from './sum.js';

const SUM = z.object({ bills: z.int(), totals: z.record(z.string(), z.int()) });
export const STAKES = z.object({
  breakdown: z.array(z.looseObject({})),
  inAll: SUM,
  toRefund: SUM,
  droppedRefunds: SUM,
});

const CHANGING: readonly Effect[] = ['new', 'reopened', 'corrected'];

/**
 * Refuses a plan, just decided, that would do other than what was shown. Only `inAll` may have
 * fallen, since a run goes on collecting its earlier bills while the approver reads.
 */
export async function requireAsShown(
  bulk: Transaction,
  planId: string,
  shown: Stakes,
): Promise<void> {
  const now = await stakesOf(bulk, (await findPlan(bulk, planId)) as Plan);
  const hasRisen = Object.entries(now.inAll.totals).some(
    ([currency, amountMinor]) => amountMinor > (shown.inAll.totals[currency] ?? 0),
  );
  if (!hasRisen && isDeepStrictEqual(changesOf(now), changesOf(shown))) return;
  throw new Refusal(
    `Plan ${planId} is stale: what it would charge or refund has changed since it was shown. ` +
      'Nothing was approved. Read it again.',
    [],
    'stale_preview',
  );
}

function changesOf({ breakdown, toRefund, droppedRefunds }: Stakes): object {
  const changes = breakdown.filter(({ effect }) => CHANGING.includes(effect));
  const byStatus = new Map(
    changes.map(({ status }) => [status, sumOf(changes.filter((part) => part.status === status))]),
  );
  return { byStatus, toRefund, droppedRefunds };
}
