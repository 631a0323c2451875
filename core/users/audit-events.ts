import type { Queryable } from '../platform/database.js';

export type AuditAction =
  | `user ${'added' | 'changed' | 'removed'}`
  | `token ${'created' | 'revoked'}`
  | `sign-in link ${'created' | 'e-mailed'}`
  | 'signed in'
  | `plan ${'rejected' | 'discarded' | 'reminders sent'}`
  | `${'release' | 'refund' | 'ceiling'} ${'requested' | 'approved' | 'rejected' | 'stale'}`
  | 'held refunds dropped'
  | 'payments accepted'
  | `schedule ${'created' | 'paused' | 'resumed' | 'triggered' | 'deleted'}`
  | 'series changed'
  | 'accounts changed'
  | `key ${'minted' | 'revoked'}`;

export interface AuditFacts {
  /** The user, plan, request, key or customers that it was done to. */
  subject?: string;
  series?: string;
  period?: string | null;
  /** By default, the actor's reason. */
  detail?: string;
}

export async function recordAct(
  database: Queryable,
  by: { actor: string; reason?: string },
  action: AuditAction,
  { subject, series, period, detail = by.reason }: AuditFacts = {},
): Promise<void> {
  await database.query(
    `INSERT INTO billonce.audit_events (actor, action, subject, series, period, detail)
     VALUES ($1, $2, $3, $4, $5, $6)`,
    [by.actor, action, subject, series, period, detail],
  );
}
