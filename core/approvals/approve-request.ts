import { z } from 'zod';
import { ensureServices } from '../../embedded/services.js';
import {
  type ActorOptions,
  type CallOptions,
  REASON,
  checkOptions,
  checkRequired,
} from '../call.js';
import { releaseAsRequested } from '../collection/use-cases.js';
import type { Connections } from '../connections.js';
import { type Transaction, inTransaction } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { refundAsRequested } from '../refunds/use-cases.js';
import { approveCeiling } from '../schedules/schedules.js';
import { withAuthority } from '../users/authority.js';
import {
  type ApprovalRequest,
  decideRequest,
  lockWaitingRequest,
  staleRequest,
} from './requests.js';
import { refusalToApproveRequest } from './second-person.js';

type Wake = (() => Promise<void>) | undefined;

export async function approveRequest(
  requestId: string,
  options: ActorOptions & CallOptions = {},
): Promise<ApprovalRequest> {
  checkRequired({ requestId }, { requestId: z.string() });
  checkOptions(options, { actor: z.string(), reason: REASON });
  const needs = ['database', 'temporal', 'vault'] as const;
  const decided = await withAuthority('approver', needs, options, async (connections, caller) => {
    let wake: Wake;
    // The request stays locked meanwhile, so a second approval waits and then finds it decided.
    const outcome = await inTransaction(connections.database, async (transaction) => {
      const request = await lockWaitingRequest(transaction, requestId);
      const refusal = await refusalToApproveRequest(transaction, request.madeBy, caller.actor);
      if (refusal) throw refusal;
      await transaction.query('SAVEPOINT undecided');
      // First, so that the database refuses a wrong approver before any money moves.
      const approved = await decideRequest(transaction, requestId, 'approved', caller);
      try {
        wake = await carryOut(connections, transaction, request, caller.actor);
        return approved;
      } catch (error) {
        if (!(error instanceof Refusal) || error.code !== 'stale_preview') throw error;
        await transaction.query('ROLLBACK TO undecided');
        return decideRequest(transaction, requestId, 'stale', { actor: caller.actor });
      }
    });
    // Afterwards, so that a failure here never leaves approved refunds under a waiting request.
    await wake?.();
    return outcome;
  });
  if (decided.status === 'stale') throw staleRequest();
  // A worker also charges, so none is started until a refund has stopped its bills.
  await ensureServices(['worker'], options.environment);
  return decided;
}

async function carryOut(
  connections: Connections,
  transaction: Transaction,
  request: ApprovalRequest,
  actor: string,
): Promise<Wake> {
  const by = { actor, reason: request.reason ?? undefined };
  switch (request.kind) {
    case 'release':
      await releaseAsRequested(connections, request.preview, by);
      return undefined;
    case 'refund':
      return refundAsRequested(connections, request.preview, by);
    case 'ceiling':
      await approveCeiling(connections, transaction, request.preview, actor);
      return undefined;
  }
}
