import { z } from 'zod';
import { type CallOptions, checkOptions, checkRequired } from '../call.js';
import { EVERY_SERVICE } from '../connections.js';
import { inBulk } from '../ledger/bulk.js';
import { queueAdvanceNotices } from '../notifications/mail/queue.js';
import { Refusal } from '../platform/errors.js';
import { recordAct } from '../users/audit-events.js';
import { withAuthority } from '../users/authority.js';
import { requireCurrentPlan } from './approve.js';
import { decidePlan } from './decide-plan.js';
import { wasApproved } from './review.js';

export interface Reminded {
  /** How many customers a worker is now to e-mail. Nobody is told twice for one period. */
  queued: number;
}

export function remind(planId: string, options: CallOptions = {}): Promise<Reminded> {
  checkRequired({ planId }, { planId: z.string() });
  checkOptions(options, {});
  return withAuthority('operator', EVERY_SERVICE, options, ({ database }, caller) =>
    inBulk(database, async (transaction) => {
      const name = await requireCurrentPlan(transaction, planId);
      if (await wasApproved(transaction, planId)) {
        throw new Refusal(
          `Plan ${planId} has been approved, so its customers are told of their bills instead.`,
        );
      }
      await decidePlan(transaction, planId);
      await recordAct(transaction, caller, 'plan reminders sent', { ...name, subject: planId });
      return { queued: await queueAdvanceNotices(transaction, planId) };
    }),
  );
}
