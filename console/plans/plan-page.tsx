import type { VNode } from 'preact';
import {
  type PlanApproval,
  type ShownPlan,
  customerNames,
  planApproval,
  showPlan,
} from '../../core/index.js';
import { Empty, Form, Heading, Notice, Time } from '../parts/index.js';
import { planPath, runPath } from '../paths.js';
import type { View, Visit } from '../route.js';
import { runTitle } from '../runs/parts.js';
import { LineSearch } from './lines.js';
import { StateBadge } from './parts.js';
import { Summary, customersIn } from './summary.js';

/** An approved plan is approved again to go on with a run that was stopped for good. */
export function isOpen({ state, runNeedsApproval }: ShownPlan): boolean {
  return state === 'waiting' || (state === 'approved' && runNeedsApproval);
}

export async function planPage({ call, params, may }: Visit): Promise<View> {
  const plan = await showPlan(params.id ?? '', call);
  const approval = await planApproval(plan.id, call);
  const { summary, state, isStale } = plan;
  const names = await customerNames(summary ? customersIn(summary) : [], call);
  const here = planPath(plan.id);
  const title = `Plan for ${runTitle(plan)}`;
  const mayApprove = isOpen(plan) && !isStale && approval.obstacle === null;
  return {
    title,
    body: (
      <>
        <Heading
          kicker={plan.id.replace('_', ' ')}
          title={title}
          lead={
            <>
              From {plan.source.slice(0, 200)}, by {plan.createdBy}, <Time at={plan.createdAt} />
            </>
          }
        >
          <StateBadge state={state} />
          {mayApprove && (
            <a class="button primary" href={`${here}/approve`}>
              {state === 'approved' ? 'Approve again' : 'Approve'}
            </a>
          )}
          {state === 'waiting' && may('approver') && (
            <a class="button" href={`${here}/reject`}>
              Reject
            </a>
          )}
          {state === 'waiting' && may('operator') && (
            <a class="button" href={`${here}/discard`}>
              Discard
            </a>
          )}
        </Heading>
        <Standing plan={plan} approval={approval} />
        {isOpen(plan) && isStale && (
          <Notice tone="warning">
            <Form action={`${here}/check`} class="actions">
              <span>
                <b>These figures are stale.</b> Billing has changed since they were worked out, so
                they must be checked before the plan is approved.
              </span>
              {may('operator') && <button class="last">Check them again</button>}
            </Form>
          </Notice>
        )}
        {summary ? (
          <Summary
            state={state}
            summary={summary}
            names={names}
            search={<LineSearch planId={plan.id} />}
          />
        ) : (
          <section>
            <Empty title="No figures were kept">
              An earlier version of billonce made this plan.
            </Empty>
          </section>
        )}
      </>
    ),
  };
}

function Standing({ plan, approval }: { plan: ShownPlan; approval: PlanApproval }): VNode | null {
  const { approvedBy, approvedAt, rejectedBy, rejectedAt, rejectionReason, obstacle } = approval;
  switch (plan.state) {
    case 'waiting':
      return obstacle === null ? null : <Notice>{obstacle}</Notice>;
    case 'approved':
      return (
        <Notice tone={plan.runNeedsApproval ? 'warning' : 'good'}>
          Approved by {approvedBy}, {approvedAt && <Time at={approvedAt} />}.{' '}
          {plan.runNeedsApproval &&
            'Its run has been stopped, and goes on only after a new approval. '}
          <a href={runPath(plan)}>The run</a> shows what has been collected.
        </Notice>
      );
    case 'undone':
      return (
        <Notice tone="warning">
          Approved by {approvedBy}, {approvedAt && <Time at={approvedAt} />}. A refund of{' '}
          <a href={runPath(plan)}>the whole run</a> followed, so this plan cannot be approved again.
          To bill the period, upload its file again.
        </Notice>
      );
    case 'rejected':
      return (
        <Notice tone="bad">
          Rejected by {rejectedBy}, {rejectedAt && <Time at={rejectedAt} />}: {rejectionReason}
        </Notice>
      );
    case 'superseded':
      return (
        <Notice tone="warning">
          <b>This plan is stale.</b> <a href={planPath(plan.supersededBy ?? '')}>A later plan</a>{' '}
          for the same period and customers has replaced it.
        </Notice>
      );
    case 'needless':
      return <Notice>There is nothing to approve: this plan would change no bill.</Notice>;
    case 'outdated':
      return <Notice>To bill this file, upload it again.</Notice>;
  }
}
