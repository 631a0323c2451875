import pRetry from 'p-retry';
import { MAX_BILLS_PER_PAGE } from '../../vault/protocol.js';
import { type Choice, customersOf, keysOf } from '../collection/chosen-bills.js';
import type { By } from '../collection/intervention-queries.js';
import { skip } from '../collection/interventions.js';
import { runsWithSkips } from '../collection/skip-queries.js';
import { withdrawSkipped } from '../collection/skip.js';
import type { Connections } from '../connections.js';
import { WHOLE, refundGrantId } from '../domain/refund.js';
import { closeStoppedBills } from '../ledger/closing.js';
import { type Run, changeRunState, lockRun } from '../ledger/runs.js';
import { type Queryable, type Transaction, inTransaction } from '../platform/database.js';
import { DAY_MS } from '../platform/duration.js';
import { messageOf } from '../platform/errors.js';
import { requireRun } from '../runs/run-status.js';
import { wakeRefunds, wakeRun } from '../runs/workflow.js';
import { collectionTerms } from '../series/settings.js';
import { refuseOtherTerms } from './preview.js';
import {
  type PartialTerms,
  type RefundApproval,
  type RefundScope,
  noteEvent,
  refundApprovals,
  requestRefunds,
  stopRequest,
  stopSomeRefunds,
  timeOfRequest,
} from './requests.js';
import { partialScopeOf, scopesOf } from './scopes.js';
import { lockBills, refundableBill } from './views.js';

type Approval = PartialTerms & { choice: Choice; part: number };

/** The key outlasts the collection window by this much, for a debit that was sent at its end. */
const KEY_GRACE_MS = 45 * DAY_MS;

/** Stops collecting the bills, approves their refunds and starts on them. Safe to repeat. */
export async function startRefunds(
  connections: Connections,
  approval: Approval,
  by: By,
): Promise<void> {
  await commitRefunds(connections, approval, by);
  await wakeForRefunds(connections, approval.choice);
}

export async function commitRefunds(
  connections: Connections,
  approval: Approval,
  by: By,
): Promise<void> {
  const { choice } = approval;
  // Connected first, so that a Temporal that is down leaves nothing half approved.
  await connections.temporal();
  if (approval.part === WHOLE) await stopCollecting(connections, choice, by);
  let scopes: RefundScope[] = [];
  await approveRefunds(connections, choice.run, {
    async request(transaction) {
      scopes = await request(transaction, approval, by);
      return timeOfRequest(transaction);
    },
    async *approvals(transaction) {
      for (const scope of scopes) yield* refundApprovals(transaction, scope, MAX_BILLS_PER_PAGE);
    },
  });
}

export async function wakeForRefunds(connections: Connections, choice: Choice): Promise<void> {
  const { database, settings } = connections;
  const temporal = await connections.temporal();
  await pRetry(() => wakeRefunds(temporal, settings, choice.run), { retries: 3 });
  // A run's workflow cancels PaymentIntents, and polls the payments that are in flight.
  const skippedIn = await runsWithSkips(database, choice.run, customersOf(choice.targets));
  const others = skippedIn.filter(({ id }) => id !== choice.run.id);
  for (const run of [await requireRun(database, choice.run), ...others]) {
    if (run.finishedAt !== null) continue;
    await pRetry(() => wakeRun(temporal, settings, run), { retries: 3 });
  }
}

/** The refunds that an approval asks for, as its bills stand. */
export async function approvedScopes(
  database: Queryable,
  { choice, part, amountMinor }: Omit<Approval, 'inAdditionTo'>,
): Promise<RefundScope[]> {
  if (part === WHOLE) return scopesOf(database, choice);
  return [{ ...(await partialScopeOf(database, choice, part)), amountMinor }];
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

/** Afterwards nothing that is named is put on a new PaymentIntent. */
async function stopCollecting(connections: Connections, choice: Choice, by: By): Promise<void> {
  const { database } = connections;
  const { run } = choice;
  const undone = { ...by, reason: by.reason ?? `undone by ${by.actor}` };
  if (choice.targets.length > 0) {
    // Skipped, since a rerun of the file would reopen a bill that was only cancelled.
    await skip(connections, choice, undone, 'bill');
    await withdrawSkipped(connections, choice);
    return;
  }
  await changeRunState(database, run, 'cancel', undone);
  await inTransaction(database, async (transaction) => {
    await lockRun(transaction, run);
    let afterSeq: number | undefined = 0;
    while (afterSeq !== undefined) afterSeq = await closeStoppedBills(transaction, run, afterSeq);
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

/** Writes the refunds to the ledger, and gives their scopes. */
async function request(
  transaction: Transaction,
  approval: Approval,
  by: By,
): Promise<RefundScope[]> {
  // A correction must not give a bill another PaymentIntent between the reading and the request.
  await lockBills(transaction, (await keysOf(transaction, approval.choice)) ?? []);
  const scopes = (await approvedScopes(transaction, approval)).filter(
    ({ amountMinor }) => amountMinor !== 0,
  );
  for (const scope of scopes) {
    if (scope.part !== WHOLE) refuseOtherTerms(await refundableBill(transaction, scope), scope);
    await requestRefunds(transaction, scope, approval.inAdditionTo, by);
  }
  return scopes;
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
