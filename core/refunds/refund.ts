import pRetry from 'p-retry';
import { MAX_BILLS_PER_PAGE } from '../../vault/protocol.js';
import { type By, skipBills } from '../collection/intervention-queries.js';
import type { Connections } from '../connections.js';
import { WHOLE, refundGrantId } from '../domain/refund.js';
import { closeStoppedBills } from '../ledger/closing.js';
import { type Run, changeRunState, lockRun } from '../ledger/runs.js';
import { type Database, type Transaction, inTransaction } from '../platform/database.js';
import { DAY_MS } from '../platform/duration.js';
import { messageOf } from '../platform/errors.js';
import { requireRun } from '../runs/run-status.js';
import { wakeRefunds, wakeRun } from '../runs/workflow.js';
import { collectionTerms } from '../series/settings.js';
import { refuseOtherAmount } from './preview.js';
import {
  type PartialTerms,
  type RefundApproval,
  type RefundScope,
  noteEvent,
  refundApprovals,
  requestRefunds,
  stopRequest,
  stopSomeRefunds,
} from './requests.js';
import { chosenBills } from './views.js';

type Approval = PartialTerms & { scope: RefundScope };

/** The key outlasts the collection window by this much, for a debit that was sent at its end. */
const KEY_GRACE_MS = 45 * DAY_MS;

/** Stops collecting the bills, approves their refunds and starts on them. Safe to repeat. */
export async function startRefunds(
  connections: Connections,
  approval: Approval,
  by: By,
): Promise<void> {
  const { database, settings } = connections;
  const { scope } = approval;
  // Connected first, so that a Temporal that is down leaves nothing half approved.
  const temporal = await connections.temporal();
  if (scope.part === WHOLE) await stopCollecting(database, scope, by);
  await approveRefunds(connections, scope.run, {
    request: (transaction) => request(transaction, approval, by),
    approvals: (transaction) => refundApprovals(transaction, scope, MAX_BILLS_PER_PAGE),
  });

  await pRetry(() => wakeRefunds(temporal, settings, scope.run), { retries: 3 });
  // The run's workflow cancels PaymentIntents, and polls the payments that are in flight.
  if ((await requireRun(database, scope.run)).finishedAt !== null) return;
  await pRetry(() => wakeRun(temporal, settings, scope.run), { retries: 3 });
}

/** Once this returns, no refund of the period leaves for Stripe. Counts those it stopped. */
export async function stopRefunds(
  { database, vault }: Connections,
  run: Run,
  by: By,
): Promise<number> {
  const grantId = refundGrantId(run);
  // Closed at once, and again under the lock, in case an approval in progress reopens it.
  await vault.closeGrant(grantId);
  return inTransaction(database, async (transaction) => {
    await lockRun(transaction, run);
    await vault.closeGrant(grantId);
    let stopped = 0;
    for (;;) {
      const keys = await stopSomeRefunds(transaction, run, by, MAX_BILLS_PER_PAGE);
      if (keys.length === 0) break;
      // Closing is not enough, since a later refund for someone else reopens the grant.
      await vault.withdrawGrantBills(grantId, keys);
      stopped += keys.length;
    }
    if (stopped > 0) await noteEvent(transaction, run, 'refunds stopped', by);
    return stopped;
  });
}

/** Afterwards each bill in scope is closed, or holds the last PaymentIntent that it will have. */
async function stopCollecting(database: Database, scope: RefundScope, by: By): Promise<void> {
  const { run, customers } = scope;
  const undone = { ...by, reason: by.reason ?? `undone by ${by.actor}` };
  if (customers === null) await changeRunState(database, run, 'cancel', undone);
  await inTransaction(database, async (transaction) => {
    await lockRun(transaction, run);
    if (customers === null) {
      let afterSeq: number | undefined = 0;
      while (afterSeq !== undefined) afterSeq = await closeStoppedBills(transaction, run, afterSeq);
    } else {
      // Skipped, since a rerun of the file would reopen a bill that was only cancelled.
      const keys = (await chosenBills(transaction, scope)).map(({ key }) => key);
      await skipBills(transaction, keys, undone);
    }
  });
}

/**
 * The ledger commits before the vault is touched, so the grant never holds a refund that the ledger
 * lacks. An outer transaction keeps the run's lock meanwhile, and no worker reads a refund without it.
 */
export async function approveRefunds(
  connections: Connections,
  run: Run,
  refunds: {
    /** Writes them to the ledger, and gives the time of that. */
    request: (transaction: Transaction) => Promise<string>;
    approvals: (transaction: Transaction) => AsyncIterable<RefundApproval[]>;
  },
): Promise<void> {
  const { database } = connections;
  await inTransaction(database, async (locked) => {
    await lockRun(locked, run);
    const requestedAt = await inTransaction(database, refunds.request);
    try {
      await grant(connections, run, refunds.approvals(locked));
    } catch (error) {
      await stopRequest(database, run, requestedAt, `its approval failed: ${messageOf(error)}`);
      throw error;
    }
  });
}

async function request(transaction: Transaction, approval: Approval, by: By): Promise<string> {
  const { scope, amountMinor } = approval;
  if (amountMinor !== undefined) {
    for (const bill of await chosenBills(transaction, scope)) {
      refuseOtherAmount(bill, scope.part, amountMinor);
    }
  }
  return requestRefunds(transaction, scope, approval, by);
}

async function grant(
  { vault, settings }: Connections,
  run: Run,
  approvals: AsyncIterable<RefundApproval[]>,
): Promise<void> {
  const grantId = refundGrantId(run);
  const lifetimeMs = collectionTerms({}, settings, 'month').collectionWindowMs + KEY_GRACE_MS;
  await vault.openGrant(grantId, {
    kind: 'refunds',
    label: `${run.series}-refunds-${run.period}`,
    expires_at: new Date(Date.now() + lifetimeMs).toISOString(),
  });
  for await (const page of approvals) {
    await vault.putGrantBills(grantId, page);
  }
}
