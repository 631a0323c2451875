import type { AuditEvent, Credential, User } from '../../core/index.js';
import { formatCount } from './format.js';
import { tableLines } from './table.js';

/** The audit trail counts no further. */
const MOST_BILLS = 1000;

export function timeOf(date: Date): string {
  return date.toISOString().slice(0, 16).replace('T', ' ');
}

export function userLines(users: User[]): string[] {
  if (users.length === 0)
    return ['No users. To add the first: billonce users add EMAIL --role admin'];
  const rows = users.map(({ email, name, role }) => [email, name ?? '', role]);
  return tableLines(['User', 'Name', 'Role'], rows);
}

export function tokenLines(tokens: Credential[]): string[] {
  if (tokens.length === 0) return ['No personal tokens.'];
  const rows = tokens.map(({ id, label, createdAt, expiresAt }) => [
    id,
    label ?? '',
    timeOf(createdAt),
    expiresAt ? timeOf(expiresAt) : 'never',
  ]);
  return tableLines(['Token', 'Label', 'Made (UTC)', 'Expires (UTC)'], rows);
}

export function auditLines(events: AuditEvent[]): string[] {
  if (events.length === 0) return ['Nobody has done anything yet.'];
  const rows = events.map((event) => [
    timeOf(event.at),
    event.actor,
    event.action,
    [event.series, event.period, subjectOf(event)].filter(Boolean).join(' '),
    event.detail ?? '',
  ]);
  return tableLines(['When (UTC)', 'Who', 'What', 'Of', ''], rows);
}

function subjectOf({ subject, bills }: AuditEvent): string | null {
  if (bills === null || bills === 1) return subject;
  return `${formatCount(bills)}${bills < MOST_BILLS ? '' : ' or more'} bills`;
}
