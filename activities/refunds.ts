import { cancellationSignal } from '@temporalio/activity';
import pMap from 'p-map';
import { refundGrantId } from '../core/domain/refund.js';
import type { RunName } from '../core/domain/run.js';
import { findRun, lockRun } from '../core/ledger/runs.js';
import { inTransaction } from '../core/platform/database.js';
import { processRefund } from '../core/refunds/attempt.js';
import {
  abandonedRefundKeys,
  dueRefunds,
  pendingRefundsOf,
  wakeDecidedRefunds,
} from '../core/refunds/queries.js';
import { MAX_BILLS_PER_PAGE } from '../vault/protocol.js';
import type { ActivityContext } from './context.js';

export type NextRefundAction = { next: 'refund' | 'finish' } | { next: 'wait'; waitMs: number };

const REFUNDS_PER_PAGE = 500;

/** What the run's refunds need next. */
export async function surveyRefunds(
  { database, settings }: ActivityContext,
  name: RunName,
): Promise<NextRefundAction> {
  const run = await findRun(database, name);
  if (run === undefined) return { next: 'finish' };
  await wakeDecidedRefunds(database, run);
  const { anyOpen, anySettling, waitMs } = await pendingRefundsOf(database, run);
  if (!anyOpen) return { next: 'finish' };
  if (waitMs !== null && waitMs <= 0) return { next: 'refund' };
  // Nothing signals that a payment has been decided, so the ledger is read again now and then.
  const longestMs = anySettling ? settings.BILLONCE_SETTLE_WAIT : settings.BILLONCE_POLL_INTERVAL;
  return { next: 'wait', waitMs: Math.min(waitMs ?? longestMs, longestMs) };
}

/** Gives a page of due refunds one turn each, and says whether more may be due. */
export async function refundPage(context: ActivityContext, name: RunName): Promise<boolean> {
  const { database, settings, vault } = context;
  const run = await findRun(database, name);
  if (run === undefined) return false;
  const size = settings.BILLONCE_PAGE_SIZE ?? REFUNDS_PER_PAGE;
  const due = await inTransaction(database, async (transaction) => {
    // An approval holds this lock from its commit until the vault has its refunds.
    await lockRun(transaction, name);
    return dueRefunds(transaction, run, size);
  });
  const readAtMs = Date.now();
  // If the vault cannot say, each turn meets the same trouble and records it where a person looks.
  const { concurrency } = await vault.info().catch(() => ({ concurrency: 1 }));

  const signals = [cancellationSignal(), context.stopping];
  await pMap(
    due,
    async (refund) => {
      if (signals.some(({ aborted }) => aborted)) return;
      await processRefund(context, run, refund, () => refund.nowMs + Date.now() - readAtMs);
    },
    { concurrency },
  );
  // Another worker takes up what is still due.
  for (const signal of signals) signal.throwIfAborted();
  return due.length === size;
}

/** Closes the refunds' grant if every refund is still final, and says whether it was. */
export function finishRefunds(
  { database, vault }: ActivityContext,
  name: RunName,
): Promise<boolean> {
  return inTransaction(database, async (transaction) => {
    await lockRun(transaction, name);
    const run = await findRun(transaction, name);
    if (run !== undefined && (await pendingRefundsOf(transaction, run)).anyOpen) return false;
    const grantId = refundGrantId(name);
    await vault.closeGrant(grantId);
    // A later refund for someone else reopens the grant.
    for (let afterKey: string | undefined = ''; run && afterKey !== undefined;) {
      const keys = await abandonedRefundKeys(transaction, run, afterKey, MAX_BILLS_PER_PAGE);
      if (keys.length > 0) await vault.withdrawGrantBills(grantId, keys);
      afterKey = keys.at(-1);
    }
    return true;
  });
}
