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
import { type Payment, type RefundTiming, afterSending, closed, later, nextStep } from './rules.js';

/** A bug would strike again at every retry, so it holds this refund and leaves the others to go on. */
export async function processRefund(
  books: Context,
  run: RunName,
  stored: StoredRefund,
  nowMs: () => number,
): Promise<void> {
  try {
    await attemptRefund(books, run, stored, nowMs);
  } catch (error) {
    if (!isBug(error)) throw error;
    await holdRefund(books.database, stored.key, bugReason(error));
  }
}

/**
 * Lists the payment's refunds, commits the send, sends, and records the answer. Each write is
 * refused if the refund has changed since it was read; it then stays due, and gets another turn.
 */
async function attemptRefund(
  books: Context,
  run: RunName,
  stored: StoredRefund,
  nowMs: () => number,
): Promise<void> {
  const { settings } = books;
  const timing = (): RefundTiming => ({
    nowMs: nowMs(),
    settleWaitMs: settings.BILLONCE_SETTLE_WAIT,
    pollIntervalMs: settings.BILLONCE_POLL_INTERVAL,
    partialWaitMs: settings.BILLONCE_PARTIAL_REFUND_WAIT,
  });
  let { version } = stored;
  let refund: Refund = stored;
  const save = (next: Refund): Promise<boolean> =>
    saveRefund(books.database, (refund = next), version++);

  async function settle(): Promise<Refund | undefined> {
    const bill = await books.bills.read(refund.billKey);
    if (bill?.paymentIntent !== refund.paymentIntent) {
      return closed(refund, 'dropped', 'the bill was not paid');
    }
    if (!wasPaid(bill.status)) {
      return { ...refund, detail: 'its payment has not yet succeeded', dueAtMs: null };
    }

    const payment = await readPayment(books, refund);
    const step = nextStep(refund, payment, timing());
    if ('record' in step) return step.record;
    if (!(await save(step.send))) return undefined;
    const sending = await sendRefund(books, run, refund);

    if (sending.kind === 'made') await countOnBill(books, refund, payment, sending.seen.status);
    if (sending.kind === 'rejected') {
      // A dispute or another refund may have come between the list and the send.
      const again = nextStep(refund, await readPayment(books, refund), timing());
      if ('record' in again) return again.record;
      if (again.send.amountMinor !== refund.amountMinor) return undefined;
    }
    return afterSending(refund, sending, stored.status === 'waiting', timing());
  }

  const settled = await settle().catch((error: unknown) => {
    const isOutage =
      error instanceof NoAnswer || error instanceof Blocked || error instanceof VaultError;
    if (!isOutage) throw error;
    return later(refund, error.message, timing());
  });
  if (settled) await save(settled);
}

async function readPayment(books: Context, refund: Refund): Promise<Payment> {
  const refreshed = await refreshReversals(books, refund.billKey);
  if (refreshed === undefined) throw new NoAnswer('the ledger no longer has the bill as paid');
  return { ...refreshed, amountMinor: refreshed.after.terms.amountMinor };
}

/** Adds a new refund to its bill. That saves a second list, which would halve the rate. */
async function countOnBill(
  books: Context,
  refund: Refund,
  listed: Payment,
  status: Refund['status'],
): Promise<void> {
  const bill = await books.bills.read(refund.billKey);
  if (
    status !== 'failed' &&
    bill?.status === 'paid' &&
    bill.refundedMinor === listed.refundedMinor
  ) {
    const refundedMinor = listed.refundedMinor + refund.amountMinor;
    const counted = applyReversals(bill, { ...listed, refundedMinor });
    if (await books.bills.save({ bill: counted, version: bill.version })) return;
  }
  await refreshReversals(books, refund.billKey);
}
