import type { VNode } from 'preact';
import { type ApprovalRequest, customerNames, listPlans, listRequests } from '../../core/index.js';
import { Amounts, Empty, Heading, Pager, Section, Table, Time, paging } from '../parts/index.js';
import { PlanTable } from '../plans/parts.js';
import { type Route, type View, type Visit, get } from '../route.js';
import { listOf } from '../runs/parts.js';
import { StatusBadge, requestPath, requestRoutes } from './request-page.js';
import { customersIn, titleOf, totalsOf } from './request-terms.js';

const PLANS_SHOWN = 50;

async function requestTable(requests: ApprovalRequest[], call: Visit['call']): Promise<VNode> {
  const names = await customerNames(requests.flatMap(customersIn), call);
  const whom = (request: ApprovalRequest): string =>
    listOf([...new Set(customersIn(request))].map((id) => names.get(id) ?? id));
  return (
    <Table
      label="Requests"
      items={requests}
      columns={[
        {
          heading: 'Request',
          cell: (request) => (
            <>
              <a href={requestPath(request.id)}>{titleOf(request)}</a>
              <span class="line">{whom(request)}</span>
              <span class="note line">{request.reason}</span>
            </>
          ),
        },
        {
          heading: 'Asked',
          cell: ({ madeAt, madeBy }) => (
            <>
              <Time at={madeAt} />
              <span class="note line">{madeBy}</span>
            </>
          ),
        },
        { heading: 'State', cell: (request) => <StatusBadge {...request} /> },
        {
          heading: 'Amount',
          numeric: true,
          cell: (request) => <Amounts totals={totalsOf(request)} />,
        },
      ]}
    />
  );
}

async function homePage({ call, query, may, twoPeople }: Visit): Promise<View> {
  const plans = await listPlans({ ...call, state: 'waiting', limit: PLANS_SHOWN });
  const requests = await listRequests({ ...call, ...paging(query), status: 'waiting' });
  return {
    title: 'Approvals',
    body: (
      <>
        <Heading
          title="Waiting for approval"
          lead={`None of this moves money until ${twoPeople ? 'a second person' : 'an approver'} approves it.`}
        >
          <a class="button" href="/requests">
            All requests
          </a>
          {may('operator') && (
            <a class="button primary" href="/plans/new">
              New plan
            </a>
          )}
        </Heading>
        {plans.items.length + requests.items.length === 0 && (
          <section>
            <Empty title="Nothing is waiting">
              Plans, releases, refunds and schedule ceilings appear here.
            </Empty>
          </section>
        )}
        {plans.items.length > 0 && (
          <Section title="Plans">
            <PlanTable label="Plans that wait" plans={plans.items} />
            {plans.next !== null && <a href="/plans">Older ones are under Plans</a>}
          </Section>
        )}
        {requests.items.length > 0 && (
          <Section title="Releases, refunds and ceilings">
            {await requestTable(requests.items, call)}
            <Pager next={requests.next} />
          </Section>
        )}
      </>
    ),
  };
}

async function listPage({ call, query }: Visit): Promise<View> {
  const { items, next } = await listRequests({ ...call, ...paging(query) });
  return {
    title: 'Requests',
    body: (
      <>
        <Heading
          title="Requests"
          lead="Releases, refunds and ceilings that needed an approver, newest first."
        />
        <section>
          {items.length === 0 ? <Empty title="No requests" /> : await requestTable(items, call)}
          <Pager next={next} />
        </section>
      </>
    ),
  };
}

export const routes: Route[] = [
  get('/', 'viewer', homePage),
  get('/requests', 'viewer', listPage),
  ...requestRoutes,
];
