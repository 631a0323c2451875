import { createHash } from 'node:crypto';
import type { VNode } from 'preact';
import {
  type PlanSummary,
  Refusal,
  type ShownPlan,
  discard,
  formatCount,
  planApproval,
  plural,
  readPlan,
  rejectPlan,
  showPlan,
  start,
} from '../../core/index.js';
import { Rejection } from '../error-page.js';
import { Amounts, Confirmation, Facts, Field, Heading } from '../parts/index.js';
import { planPath, runPath } from '../paths.js';
import {
  type Answer,
  type Redirect,
  type Route,
  type View,
  type Visit,
  get,
  post,
} from '../route.js';
import { runTitle } from '../runs/parts.js';
import { inBackground } from '../background.js';
import { moneyText } from './parts.js';
import { isOpen } from './plan-page.js';
import { Warnings } from './summary.js';

function planOf({ call, params }: Visit): Promise<ShownPlan> {
  return showPlan(params.id ?? '', call);
}

/** The stored summary may be replaced while an approver reads it. This tells whether it has been. */
function digestOf({ breakdown, inAll, toRefund, droppedRefunds }: PlanSummary): string {
  const stakes = JSON.stringify([breakdown, inAll, toRefund, droppedRefunds]);
  return createHash('sha256').update(stakes).digest('base64url');
}

function changed(id: string): Redirect {
  const message =
    'Nothing was approved: things changed after you saw the plan. This is how it stands now.';
  return { redirect: planPath(id), tone: 'warning', message };
}

function Terms({ source, createdBy, summary }: ShownPlan): VNode {
  const held = summary?.counts.held;
  return (
    <Facts
      facts={[
        ['From', source.slice(0, 200)],
        ['Made by', createdBy],
        [
          'Charges up to',
          summary && (
            <b>
              <Amounts {...summary.inAll} />
            </b>
          ),
        ],
        ['Bills', summary && formatCount(summary.inAll.bills)],
        [
          'Refunds',
          summary && summary.toRefund.bills > 0 && (
            <b>
              <Amounts {...summary.toRefund} />
            </b>
          ),
        ],
        ['Held, and not charged', held && plural(held, 'bill')],
      ]}
    />
  );
}

function confirmation(title: string, lead: string, form: VNode): View {
  return {
    title,
    body: (
      <>
        <Heading kicker="Plans" title={title} lead={lead} />
        {form}
      </>
    ),
  };
}

function approvalButton({ inAll, toRefund }: PlanSummary): string {
  const acts = [
    inAll.bills > 0 && `charge ${moneyText(inAll)}`,
    toRefund.bills > 0 && `refund ${moneyText(toRefund)}`,
  ];
  return ['Approve', ...acts.filter(Boolean)].join(' and ');
}

async function approvalPage(visit: Visit): Promise<Answer> {
  const plan = await planOf(visit);
  const { id, summary } = plan;
  const { obstacle } = await planApproval(id, visit.call);
  if (!summary || !isOpen(plan) || plan.isStale || obstacle) return { redirect: planPath(id) };
  return confirmation(
    `Approve the plan for ${runTitle(plan)}?`,
    summary.paused ? 'Charging starts when the run is resumed.' : 'Charging starts at once.',
    <Confirmation
      action={visit.url.pathname}
      hidden={{ shown: digestOf(summary) }}
      button={approvalButton(summary)}
      back={planPath(id)}
    >
      <Terms {...plan} />
      <Warnings summary={summary} />
    </Confirmation>,
  );
}

async function approve(visit: Visit): Promise<Redirect> {
  const { call, form } = visit;
  const plan = await planOf(visit);
  const { id, summary } = plan;
  // A form that was left open must not lift a stop that came after it.
  if (!summary || !isOpen(plan) || plan.isStale || form.get('shown') !== digestOf(summary))
    return changed(id);
  return inBackground(visit, 'Approving the plan', async () => {
    try {
      const run = await start(id, { ...call, shown: summary });
      return { redirect: runPath(run), message: 'The plan is approved.' };
    } catch (error) {
      if (!(error instanceof Refusal) || error.code !== 'stale_preview') throw error;
      await readPlan(id, call);
      return changed(id);
    }
  });
}

async function rejectionPage(visit: Visit): Promise<View> {
  const plan = await planOf(visit);
  return confirmation(
    `Reject the plan for ${runTitle(plan)}?`,
    'It can then never be approved. A corrected file makes a new plan.',
    <Confirmation
      action={visit.url.pathname}
      button="Reject the plan"
      danger
      back={planPath(plan.id)}
    >
      <Terms {...plan} />
      <Field label="Why" hint="Whoever made the plan sees this." name="reason" required />
    </Confirmation>,
  );
}

async function discardPage(visit: Visit): Promise<View> {
  const plan = await planOf(visit);
  return confirmation(
    `Discard the plan for ${runTitle(plan)}?`,
    'It is deleted. Any plan that it replaced waits for approval again.',
    <Confirmation
      action={visit.url.pathname}
      button="Discard the plan"
      danger
      back={planPath(plan.id)}
    >
      <Terms {...plan} />
    </Confirmation>,
  );
}

export function reasonOf({ form }: Visit): string {
  const reason = form.get('reason')?.trim();
  if (!reason) throw new Rejection(400, 'Say why, so that the others know what to do next.');
  return reason;
}

export const decisionRoutes: Route[] = [
  get('/plans/:id/approve', 'approver', approvalPage),
  post('/plans/:id/approve', 'approver', approve),
  get('/plans/:id/reject', 'approver', rejectionPage),
  post('/plans/:id/reject', 'approver', async (visit) => {
    const { id } = await planOf(visit);
    await rejectPlan(id, { ...visit.call, reason: reasonOf(visit) });
    return { redirect: planPath(id) };
  }),
  get('/plans/:id/discard', 'operator', discardPage),
  post('/plans/:id/discard', 'operator', async (visit) => {
    const { id } = await planOf(visit);
    return inBackground(visit, 'Discarding the plan', async () => {
      await discard(id, visit.call);
      return { redirect: '/plans', message: 'The plan has been discarded.' };
    });
  }),
  post('/plans/:id/check', 'operator', async (visit) => {
    const { id } = await planOf(visit);
    return inBackground(visit, 'Checking the plan', async () => {
      await readPlan(id, visit.call);
      return { redirect: planPath(id), message: 'The figures are up to date.' };
    });
  }),
];
