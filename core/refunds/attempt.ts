import { VaultError } from '../../vault/client.js';
import type { Context } from '../context.js';
import type { Refund } from '../domain/refund.js';
import { applyReversals } from '../domain/reversals.js';
import type { RunName } from '../domain/run.js';
import { wasPaid } from '../domain/statuses.js';
import { bugReason, isBug } from '../platform/bugs.js';
import { refreshReversals } from '../reconciliation/refresh-bill.js';
import { Blocked, NoAnswer } from '../stripe/answer.js';
import { sendRefund } from '../stripe/refunds.js';
import { type StoredRefund, holdRefund, saveRefund } from './queries.js';
import {
  type Payment,
  type RefundTiming,
  afterSending,
  closed,
  postponed,
  nextStep,
} from './rules.js';

/** A bug would recur at every retry, so it holds this refund and leaves the others to go on. */
export async function processRefund(
  context: Context,
  run: RunName,
  stored: StoredRefund,
  nowMs: () => number,
): Promise<void> {
  try {
    await attemptRefund(context, run, stored, nowMs);
  } catch (error) {
    if (!isBug(error)) throw error;
    await holdRefund(context.database, stored.key, bugReason(error));
  }
}

/**
 * Lists the payment's refunds, commits the send, sends, and records the answer. Each write is
 * refused if the refund has changed since it was read; it then stays due, and is tried again.
 */
async function attemptRefund(
  context: Context,
  run: RunName,
  stored: StoredRefund,
  nowMs: () => number,
): Promise<void> {
  const { settings } = context;
  const timing = (): RefundTiming => ({
    nowMs: nowMs(),
    settleWaitMs: settings.BILLONCE_SETTLE_WAIT,
    pollIntervalMs: settings.BILLONCE_POLL_INTERVAL,
    partialWaitMs: settings.BILLONCE_PARTIAL_REFUND_WAIT,
  });
  let { version } = stored;
  let refund: Refund = stored;
  const save = (next: Refund): Promise<boolean> =>
    saveRefund(context.database, (refund = next), version++);

  async function settle(): Promise<Refund | undefined> {
    const bill = await context.bills.read(refund.billKey);
    if (bill?.paymentIntent !== refund.paymentIntent) {
      return closed(refund, 'dropped', 'the bill was not paid');
    }
    if (!wasPaid(bill.status)) {
      return { ...refund, detail: 'its payment has not yet succeeded', dueAtMs: null };
    }

    const payment = await readPayment(context, refund);
    const step = nextStep(refund, payment, timing());
    if ('record' in step) return step.record;
    if (!(await save(step.send))) return undefined;
    const sending = await sendRefund(context, run, refund);

    if (sending.kind === 'made') await countOnBill(context, refund, payment, sending.seen.status);
    if (sending.kind === 'rejected') {
      // A dispute or another refund may have come between the list and the send.
      const again = nextStep(refund, await readPayment(context, refund), timing());
      if ('record' in again) return again.record;
      if (again.send.amountMinor !== refund.amountMinor) return undefined;
    }
    return afterSending(refund, sending, stored.status === 'waiting', timing());
  }

  const settled = await settle().catch((error: unknown) => {
    const isOutage =
      error instanceof NoAnswer || error instanceof Blocked || error instanceof VaultError;
    if (!isOutage) throw error;
    return postponed(refund, error.message, timing());
  });
  if (settled) await save(settled);
}

async function readPayment(context: Context, refund: Refund): Promise<Payment> {
  const refreshed = await refreshReversals(context, refund.billKey);
  if (refreshed === undefined) throw new NoAnswer('the ledger no longer has the bill as paid');
  return { ...refreshed, amountMinor: refreshed.after.terms.amountMinor };
}

/** Adds a new refund to its bill. That saves a second list, which would halve the rate. */
async function countOnBill(
  context: Context,
  refund: Refund,
  listed: Payment,
  status: Refund['status'],
): Promise<void> {
  const bill = await context.bills.read(refund.billKey);
  if (
    status !== 'failed' &&
    bill?.status === 'paid' &&
    bill.refundedMinor === listed.refundedMinor
  ) {
    const refundedMinor = listed.refundedMinor + refund.amountMinor;
    const counted = applyReversals(bill, { ...listed, refundedMinor });
    if (await context.bills.save({ bill: counted, version: bill.version })) return;
  }
  await refreshReversals(context, refund.billKey);
}
