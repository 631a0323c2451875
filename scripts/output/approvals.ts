import type { ApprovalRequest, WaitingPlan } from '../../core/index.js';
import { previewLines } from './refunds.js';
import { releaseLines } from './release.js';
import { definitionLines } from './schedule.js';
import { tableLines } from './table.js';
import { timeOf } from './users.js';

export function waitingLines(plans: WaitingPlan[], requests: ApprovalRequest[]): string[] {
  const rows = [
    ...plans.map((plan) => ({
      ...plan,
      kind: 'plan',
      madeBy: plan.createdBy,
      madeAt: plan.createdAt,
    })),
    ...requests,
  ].map(({ id, kind, series, period, madeBy, madeAt }) => [
    id,
    kind,
    `${series} ${period ?? ''}`,
    madeBy,
    timeOf(madeAt),
  ]);
  if (rows.length === 0) return ['Nothing waits for approval.'];
  return [
    ...tableLines(['Id', 'What', 'For', 'Made by', 'When (UTC)'], rows),
    '',
    'To see one and approve it: billonce approvals approve ID',
  ];
}

export function requestLines(request: ApprovalRequest): string[] {
  const { kind, series, period, madeBy, reason, status, decidedBy, decisionReason } = request;
  const outcome = status === 'stale' ? 'It is stale' : `${decidedBy ?? ''} ${status} it`;
  return [
    `${madeBy} asked for a ${kind} in ${series}${period ? ` ${period}` : ''}${ending(reason)}`,
    ...proposalLines(request),
    ...(status === 'waiting' ? [] : [outcome + ending(decisionReason)]),
  ];
}

function proposalLines({ kind, preview }: ApprovalRequest): string[] {
  if (kind === 'ceiling') return definitionLines(preview);
  if (kind === 'release') return releaseLines(preview);
  const { customers, inAdditionTo } = preview;
  return [
    `Of ${customers === 'all' ? 'the whole period' : customers.join(', ')}`,
    ...(inAdditionTo.length > 0 ? [`In addition to ${inAdditionTo.join(', ')}`] : []),
    ...previewLines(preview),
  ];
}

function ending(reason: string | null): string {
  return reason === null ? '.' : `: ${reason}`;
}
