import { z } from 'zod';
import type { Row } from '../model/records.js';
import type { Page, PageQuery, Table } from '../model/table.js';
import { endpoint, inList, listOf } from './endpoint.js';
import { id, paging } from './params.js';

const INVOICE_STATUSES = ['draft', 'open', 'paid', 'uncollectible', 'void'];
const ENDED = ['canceled', 'incomplete_expired'];
const SUBSCRIPTION_STATUSES = [
  'active',
  'incomplete',
  'past_due',
  'paused',
  'trialing',
  'unpaid',
  ...ENDED,
];

/** With no status, Stripe lists every subscription that is not cancelled. */
function subscriptionStatuses(filter: string | undefined): string[] {
  if (filter === undefined) return SUBSCRIPTION_STATUSES.filter((status) => status !== 'canceled');
  if (filter === 'all') return SUBSCRIPTION_STATUSES;
  return filter === 'ended' ? ENDED : [filter];
}

function pageOf<T extends Row>(
  table: Table<T, 'status' | 'customerAndStatus'>,
  query: PageQuery,
  customer: string | undefined,
  statuses: string[],
): Page<T> {
  if (customer === undefined) return table.page(query, ['status', statuses]);
  return table.page(query, [
    'customerAndStatus',
    statuses.map((status) => `${customer} ${status}`),
  ]);
}

export const billingEndpoints = [
  endpoint('invoices.list', 'GET /v1/invoices', {
    params: { ...paging, customer: id.optional(), status: z.enum(INVOICE_STATUSES).optional() },
    run: (account, { customer, status, ...query }) =>
      listOf(
        '/v1/invoices',
        pageOf(account.invoices, query, customer, status ? [status] : INVOICE_STATUSES),
      ),
  }),
  endpoint('subscriptions.list', 'GET /v1/subscriptions', {
    params: {
      ...paging,
      customer: id.optional(),
      status: z.enum([...SUBSCRIPTION_STATUSES, 'all', 'ended']).optional(),
    },
    expandable: inList(['latest_invoice']),
    run: (account, { customer, status, ...query }) =>
      listOf(
        '/v1/subscriptions',
        pageOf(account.subscriptions, query, customer, subscriptionStatuses(status)),
      ),
  }),
];
