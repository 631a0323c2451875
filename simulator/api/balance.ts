import { z } from 'zod';
import type { Account } from '../model/account.js';
import { type Funds, fundsOf, hasAppeared, statusOf } from '../model/balance.js';
import { invalid, missing } from '../model/errors.js';
import type { Answer, Transaction } from '../model/records.js';
import { endpoint, inList, listOf } from './endpoint.js';
import { currency, id, paging } from './params.js';

function asAnswer(account: Account, row: Transaction): Answer {
  return { object: 'balance_transaction', row, status: statusOf(account, row) };
}

/** Stripe does not say what it lists before a payout is reconciled. Here it is nothing. */
function isItemised(account: Account, payoutId: string): boolean {
  const { automatic, reconciliation } = account.payouts.get(payoutId, 'payout');
  if (automatic) return reconciliation === 'completed';
  throw invalid('Only an automatic payout has a list of transactions.', { param: 'payout' });
}

export const balanceEndpoints = [
  endpoint('balance.retrieve', 'GET /v1/balance', {
    params: {},
    run(account) {
      const funds: Funds = { usd: { available: 0, pending: 0 }, ...fundsOf(account) };
      for (const [code, errorMinor] of account.balanceErrors) {
        (funds[code] ??= { available: 0, pending: 0 }).available += errorMinor;
      }
      return { object: 'balance', funds };
    },
  }),
  endpoint('balance_transactions.retrieve', 'GET /v1/balance_transactions/:id', {
    params: {},
    expandable: ['source'],
    run(account, _, pathId) {
      const row = account.transactions.get(pathId);
      if (!hasAppeared(account, row)) throw missing('balance transaction', pathId);
      return asAnswer(account, row);
    },
  }),
  endpoint('balance_transactions.list', 'GET /v1/balance_transactions', {
    params: {
      ...paging,
      currency: currency.optional(),
      type: id.optional(),
      source: id.optional(),
      payout: id.optional(),
    },
    expandable: inList(['source']),
    run(account, { currency, type, source, payout, ...query }) {
      if (source && payout) throw invalid('You may give only one of source and payout.');
      const isListed = payout === undefined || isItemised(account, payout);
      const { data, hasMore } = account.transactions.pageWhere(
        query,
        source ? ['source', source] : ['payout', isListed ? payout : []],
        (row) =>
          hasAppeared(account, row) &&
          row.currency === (currency ?? row.currency) &&
          row.kind.type === (type ?? row.kind.type),
      );
      const answers = data.map((row) => asAnswer(account, row));
      return listOf('/v1/balance_transactions', { data: answers, hasMore });
    },
  }),
  endpoint('payouts.retrieve', 'GET /v1/payouts/:id', {
    params: {},
    run: (account, _, pathId) => account.payouts.get(pathId),
  }),
  endpoint('payouts.list', 'GET /v1/payouts', {
    params: { ...paging, status: z.enum(['pending', 'paid', 'failed', 'canceled']).optional() },
    run: (account, { status, ...query }) =>
      listOf('/v1/payouts', account.payouts.page(query, ['status', status])),
  }),
];
