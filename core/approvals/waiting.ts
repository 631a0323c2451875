import { z } from 'zod';
import {
  type CallOptions,
  DEFAULT_PAGE_SIZE,
  PAGE_OPTIONS,
  type Page,
  type PageOptions,
  REASON,
  checkOptions,
  checkRequired,
  pageFrom,
} from '../call.js';
import { withConnections } from '../connections.js';
import { inTransaction } from '../platform/database.js';
import { requireRole, withAuthority } from '../users/authority.js';
import type { RejectOptions } from './plans.js';
import {
  type ApprovalRequest,
  type RequestStatus,
  decideRequest,
  lockWaitingRequest,
  requestsAfter,
  requireRequest,
} from './requests.js';

export interface ListRequestsOptions extends PageOptions, CallOptions {
  /** By default, every request. */
  status?: RequestStatus;
}

export function listRequests(options: ListRequestsOptions = {}): Promise<Page<ApprovalRequest>> {
  checkOptions(options, {
    status: z.enum(['waiting', 'approved', 'rejected', 'stale']),
    ...PAGE_OPTIONS,
  });
  const { limit = DEFAULT_PAGE_SIZE } = options;
  return withConnections(['database'], options, async ({ database }) =>
    pageFrom(await requestsAfter(database, options, limit + 1), limit, ({ id }) => id),
  );
}

export function showRequest(
  requestId: string,
  options: CallOptions = {},
): Promise<ApprovalRequest> {
  checkOptions(options, {});
  return withConnections(['database'], options, ({ database }) =>
    requireRequest(database, requestId),
  );
}

export function rejectRequest(requestId: string, options: RejectOptions): Promise<ApprovalRequest> {
  checkRequired({ ...options, requestId }, { requestId: z.string(), reason: REASON });
  checkOptions(options, { actor: z.string(), reason: REASON });
  return withAuthority('operator', ['database'], options, ({ database }, caller) =>
    inTransaction(database, async (transaction) => {
      const { madeBy } = await lockWaitingRequest(transaction, requestId);
      if (madeBy !== caller.actor) requireRole(caller.user, 'approver');
      return decideRequest(transaction, requestId, 'rejected', caller);
    }),
  );
}
