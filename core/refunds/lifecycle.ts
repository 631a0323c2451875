import pMap from 'p-map';
import { MAX_BILLS_PER_PAGE } from '../../vault/protocol.js';
import type { Context, WorkerContext } from '../context.js';
import { refundGrantId } from '../domain/refund.js';
import type { RunName } from '../domain/run.js';
import { findRun, lockRun } from '../ledger/runs.js';
import { inTransaction } from '../platform/database.js';
import { processRefund } from './attempt.js';
import {
  abandonedRefundKeys,
  dueRefunds,
  pendingRefundsOf,
  wakeDecidedRefunds,
} from './queries.js';

export type NextRefundAction = { next: 'refund' | 'finish' } | { next: 'wait'; waitMs: number };

const REFUNDS_PER_PAGE = 500;

/** What the run's refunds need next. */
export async function nextRefundAction(
  { database, settings }: Context,
  name: RunName,
): Promise<NextRefundAction> {
  const run = await findRun(database, name);
  if (run === undefined) return { next: 'finish' };
  await wakeDecidedRefunds(database, run);
  const { anyOpen, anySettling, waitMs } = await pendingRefundsOf(database, run);
  if (!anyOpen) return { next: 'finish' };
  if (waitMs !== null && waitMs <= 0) return { next: 'refund' };
  // No signal comes when a payment in flight settles, so the ledger is polled.
  const longestMs = anySettling ? settings.BILLONCE_SETTLE_WAIT : settings.BILLONCE_POLL_INTERVAL;
  return { next: 'wait', waitMs: Math.min(waitMs ?? longestMs, longestMs) };
}

/** Makes one attempt at each of a page of due refunds, and says whether more may be due. */
export async function refundPage(
  context: WorkerContext,
  name: RunName,
  cancelled: AbortSignal,
): Promise<boolean> {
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
  // If the vault is down, each attempt fails too, and records the reason on its refund.
  const { concurrency } = await vault.info().catch(() => ({ concurrency: 1 }));

  const signals = [cancelled, context.stopping];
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
export function finishRefunds({ database, vault }: Context, name: RunName): Promise<boolean> {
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
