import { randomBytes } from 'node:crypto';
import type { ReleasePreview } from '../collection/use-cases.js';
import type { Queryable, Transaction } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import type { RefundPreview } from '../refunds/use-cases.js';
import type { ScheduleCeiling } from '../schedules/ceiling.js';
import type { Schedule } from '../schedules/schedule.js';
import { recordAct } from '../users/audit-events.js';
import type { Caller } from '../users/authority.js';
import { queueNotices } from './notice-queue.js';

export type RequestStatus = 'waiting' | 'approved' | 'rejected' | 'stale';

/** What is asked for, as the approver is shown it. */
export type Proposal =
  | { kind: 'release'; preview: ReleasePreview }
  | { kind: 'refund'; preview: RefundPreview }
  | { kind: 'ceiling'; preview: Schedule & { ceiling: ScheduleCeiling } };

export type ApprovalRequest = Proposal & {
  id: string;
  series: string;
  /** Null for a ceiling. */
  period: string | null;
  reason: string | null;
  madeBy: string;
  isMakerRemoved: boolean;
  madeAt: Date;
  status: RequestStatus;
  decidedBy: string | null;
  decidedAt: Date | null;
  decisionReason: string | null;
};

export interface Requested {
  /** Set if it waits for an approver, and has not been done. */
  request?: ApprovalRequest;
}

const COLUMNS = `id, kind, series, period, preview, reason, made_by AS "madeBy", made_at AS "madeAt", status,
  decided_by AS "decidedBy", decided_at AS "decidedAt", decision_reason AS "decisionReason",
  EXISTS (SELECT FROM billonce.users WHERE email = made_by COLLATE "C" AND removed_at IS NOT NULL)
    AS "isMakerRemoved"`;

/** Asking again for what already waits gives that request. */
export async function fileRequest(
  transaction: Transaction,
  { kind, preview }: Proposal,
  caller: Caller,
): Promise<ApprovalRequest> {
  const id = `request_${randomBytes(6).toString('hex')}`;
  const period = 'period' in preview ? preview.period : null;
  for (;;) {
    await transaction.query(
      `INSERT INTO billonce.approval_requests (id, kind, series, period, preview, reason, made_by)
       VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
      [id, kind, preview.series, period, preview, caller.reason, caller.actor],
    );
    const { rows } = await transaction.query<ApprovalRequest>(
      `SELECT ${COLUMNS} FROM billonce.approval_requests
       WHERE status = 'waiting' AND kind = $1 AND md5(preview::text) = md5($2::jsonb::text)`,
      [kind, preview],
    );
    const [request] = rows;
    // The one that was waiting has just been decided.
    if (request === undefined) continue;
    if (request.id === id) {
      await recordAct(transaction, caller, `${kind} requested`, { ...request, subject: id });
      await queueNotices(transaction, id);
    }
    return request;
  }
}

export async function requireRequest(database: Queryable, id: string): Promise<ApprovalRequest> {
  const { rows } = await database.query<ApprovalRequest>(
    `SELECT ${COLUMNS} FROM billonce.approval_requests WHERE id = $1`,
    [id],
  );
  if (rows[0]) return rows[0];
  throw new Refusal(`There is no request ${id} in this ledger.`, [], 'not_found');
}

/** Waits for a decision that is under way, and refuses a request that has one. */
export async function lockWaitingRequest(
  transaction: Transaction,
  id: string,
): Promise<ApprovalRequest> {
  await transaction.query('SELECT FROM billonce.approval_requests WHERE id = $1 FOR UPDATE', [id]);
  const request = await requireRequest(transaction, id);
  if (request.status === 'waiting') return request;
  if (request.status === 'stale') throw staleRequest();
  throw new Refusal(`${request.decidedBy ?? ''} has already ${request.status} this request.`);
}

export function staleRequest(): Refusal {
  const message =
    'This request is stale: what it showed has changed since. If it is still wanted, ask again.';
  return new Refusal(message, [], 'stale_preview');
}

export async function decideRequest(
  transaction: Transaction,
  id: string,
  status: Exclude<RequestStatus, 'waiting'>,
  by: { actor: string; reason?: string },
): Promise<ApprovalRequest> {
  const { rows } = await transaction.query<ApprovalRequest>(
    `UPDATE billonce.approval_requests
     SET status = $2, decided_by = $3, decided_at = now(), decision_reason = $4
     WHERE id = $1 RETURNING ${COLUMNS}`,
    [id, status, by.actor, by.reason],
  );
  const request = rows[0] as ApprovalRequest;
  await recordAct(transaction, by, `${request.kind} ${status}`, { ...request, subject: id });
  return request;
}

/** A ceiling is asked for one schedule, and must not pass to another of the same series. */
export async function expireCeilingRequests(
  transaction: Transaction,
  series: string,
  actor: string,
): Promise<void> {
  const { rows } = await transaction.query<{ id: string }>(
    `SELECT id FROM billonce.approval_requests
     WHERE (kind, series, status) = ('ceiling', $1, 'waiting') FOR UPDATE`,
    [series],
  );
  for (const { id } of rows) {
    await decideRequest(transaction, id, 'stale', { actor, reason: 'the schedule was deleted' });
  }
}

/** Newest first. */
export async function requestsAfter(
  database: Queryable,
  { status, after }: { status?: RequestStatus; after?: string },
  limit: number,
): Promise<ApprovalRequest[]> {
  const { rows } = await database.query<ApprovalRequest>(
    `SELECT ${COLUMNS} FROM billonce.approval_requests
     WHERE ($1::text IS NULL OR status = $1) AND ($2::text IS NULL
       OR (made_at, id) < (SELECT made_at, id FROM billonce.approval_requests WHERE id = $2))
     ORDER BY made_at DESC, id DESC LIMIT $3`,
    [status, after, limit],
  );
  return rows;
}
