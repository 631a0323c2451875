import type { VNode } from 'preact';
import {
  type ApprovalRequest,
  type RequestStatus,
  Refusal,
  approveRequest,
  customerNames,
  rejectRequest,
  showRequest,
} from '../../core/index.js';
import {
  Amounts,
  Badge,
  Confirmation,
  Facts,
  Field,
  Heading,
  Notice,
  Time,
} from '../parts/index.js';
import { path, runPath } from '../paths.js';
import { inBackground } from '../background.js';
import { reasonOf } from '../plans/decisions.js';
import { moneyText } from '../plans/parts.js';
import {
  type Redirect,
  type Route,
  type Tone,
  type View,
  type Visit,
  get,
  post,
} from '../route.js';
import { Terms, customersIn, titleOf, totalsOf } from './request-terms.js';

const STATUSES: Record<RequestStatus, [string, Tone?]> = {
  waiting: ['Waits for approval', 'warning'],
  approved: ['Approved', 'good'],
  rejected: ['Rejected', 'bad'],
  stale: ['Stale'],
};

const VERBS = { release: 'charge', refund: 'refund', ceiling: 'allow' };

export function requestPath(id: string): string {
  return path`/requests/${id}`;
}

export function StatusBadge({ status }: { status: RequestStatus }): VNode {
  const [words, tone] = STATUSES[status];
  return <Badge tone={tone}>{words}</Badge>;
}

function requestOf({ call, params }: Visit): Promise<ApprovalRequest> {
  return showRequest(params.id ?? '', call);
}

function obstacleTo(
  { may, twoPeople, user }: Visit,
  { madeBy }: ApprovalRequest,
): string | undefined {
  if (!may('approver')) return 'Only an approver may approve it.';
  return twoPeople && madeBy === user.email
    ? 'You asked for this, so someone else must approve it.'
    : undefined;
}

function Summary(request: ApprovalRequest): VNode {
  const { kind, madeBy, madeAt, reason } = request;
  return (
    <Facts
      facts={[
        [
          kind === 'ceiling' ? 'Each period, up to' : `To ${VERBS[kind]}`,
          <b>
            <Amounts totals={totalsOf(request)} />
          </b>,
        ],
        [
          'Asked by',
          request.isMakerRemoved ? `${madeBy}, who has since been removed as a user` : madeBy,
        ],
        ['When', <Time at={madeAt} />],
        ['Why', reason],
      ]}
    />
  );
}

function Decision({
  status,
  decidedBy,
  decidedAt,
  decisionReason,
  series,
  period,
}: ApprovalRequest): VNode {
  if (status === 'stale') {
    return (
      <Notice tone="warning">
        <b>This request is stale.</b> What it showed had changed, so nothing was done. If it is
        still wanted, ask again.
      </Notice>
    );
  }
  const [words, tone] = STATUSES[status];
  return (
    <Notice tone={tone}>
      {words} by {decidedBy}, {decidedAt && <Time at={decidedAt} />}
      {decisionReason ? `: ${decisionReason}` : '.'}{' '}
      {status === 'approved' && period !== null && (
        <a href={runPath({ series, period })}>See the run</a>
      )}
    </Notice>
  );
}

/** It is its own confirmation: the button stands under all that it approves. */
async function requestPage(visit: Visit): Promise<View> {
  const request = await requestOf(visit);
  const { id, kind, status, madeBy } = request;
  const names = await customerNames(customersIn(request), visit.call);
  const isWaiting = status === 'waiting';
  const isOwn = madeBy === visit.user.email;
  const obstacle = obstacleTo(visit, request);
  const money = moneyText({ totals: totalsOf(request) });
  return {
    title: titleOf(request),
    body: (
      <>
        <Heading kicker="Request" title={titleOf(request)}>
          <StatusBadge status={status} />
          {isWaiting && visit.may(isOwn ? 'operator' : 'approver') && (
            <a class="button" href={`${requestPath(id)}/reject`}>
              {isOwn ? 'Withdraw' : 'Reject'}
            </a>
          )}
        </Heading>
        {isWaiting ? obstacle && <Notice>{obstacle}</Notice> : <Decision {...request} />}
        <section>
          <Summary {...request} />
        </section>
        <Terms request={request} names={names} />
        {isWaiting && !obstacle && (
          <Confirmation
            action={`${requestPath(id)}/approve`}
            button={money ? `Approve and ${VERBS[kind]} ${money}` : 'Approve'}
            danger={kind === 'refund'}
            back="/"
          >
            <p>
              Exactly this is done, once. If it has changed since it was asked for, nothing is done.
            </p>
          </Confirmation>
        )}
      </>
    ),
  };
}

async function rejectionPage(visit: Visit): Promise<View> {
  const request = await requestOf(visit);
  const verb = request.madeBy === visit.user.email ? 'Withdraw' : 'Reject';
  const title = `${verb} this request?`;
  return {
    title,
    body: (
      <>
        <Heading kicker={titleOf(request)} title={title} lead="No money moves." />
        <Confirmation
          action={visit.url.pathname}
          button={`${verb} the request`}
          danger
          back={requestPath(request.id)}
        >
          <Summary {...request} />
          <Field label="Your reason" name="reason" required />
        </Confirmation>
      </>
    ),
  };
}

async function approve(visit: Visit): Promise<Redirect> {
  const { id } = await requestOf(visit);
  return inBackground(visit, 'Approving the request', async () => {
    await approveRequest(id, visit.call).catch((error: unknown) => {
      // The request's page says so.
      if (!(error instanceof Refusal) || error.code !== 'stale_preview') throw error;
    });
    return { redirect: requestPath(id) };
  });
}

export const requestRoutes: Route[] = [
  get('/requests/:id', 'viewer', requestPage),
  post('/requests/:id/approve', 'approver', approve),
  get('/requests/:id/reject', 'operator', rejectionPage),
  post('/requests/:id/reject', 'operator', async (visit) => {
    const { id } = await rejectRequest(visit.params.id ?? '', {
      ...visit.call,
      reason: reasonOf(visit),
    });
    return { redirect: requestPath(id) };
  }),
];
