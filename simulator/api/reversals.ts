// Refunds and disputes: the two ways in which a payment goes back.
import { z } from 'zod';
import type { Account } from '../model/account.js';
import { invalid } from '../model/errors.js';
import { NO_METADATA, mergeMetadata } from '../model/metadata.js';
import type { Charge } from '../model/records.js';
import { createRefund } from '../model/refunds.js';
import { endpoint, inList, listOf } from './endpoint.js';
import { id, integer, metadata, paging } from './params.js';

const expandable = ['charge', 'payment_intent'];
const payment = { charge: id.optional(), payment_intent: id.optional() };

function chargeToRefund(account: Account, params: z.output<z.ZodObject<typeof payment>>): Charge {
  if (params.charge) return account.charges.get(params.charge, 'charge');
  if (!params.payment_intent) {
    throw invalid('One of charge and payment_intent is required.', { code: 'parameter_missing' });
  }
  const intent = account.intents.get(params.payment_intent, 'payment_intent');
  if (intent.latestCharge !== null) return account.charges.get(intent.latestCharge);
  throw invalid(`PaymentIntent ${intent.id} does not have a successful charge to refund.`);
}

export const reversalEndpoints = [
  endpoint('refunds.create', 'POST /v1/refunds', {
    params: {
      ...payment,
      amount: integer.pipe(z.number().min(1)).optional(),
      reason: z.enum(['duplicate', 'fraudulent', 'requested_by_customer']).optional(),
      metadata,
    },
    expandable,
    run: (account, params) =>
      createRefund(account, chargeToRefund(account, params), {
        amountMinor: params.amount,
        reason: params.reason ?? null,
        metadata: mergeMetadata(NO_METADATA, params.metadata),
      }),
  }),
  ...(['refunds', 'disputes'] as const).flatMap((kind) => [
    endpoint(`${kind}.retrieve`, `GET /v1/${kind}/:id`, {
      params: {},
      expandable,
      run: (account, _, pathId) => account[kind].get(pathId),
    }),
    endpoint(`${kind}.list`, `GET /v1/${kind}`, {
      params: { ...paging, ...payment },
      expandable: inList(expandable),
      run: (account, { charge, payment_intent: intent, ...query }) =>
        listOf(
          `/v1/${kind}`,
          account[kind].page(query, charge ? ['charge', charge] : ['intent', intent]),
        ),
    }),
  ]),
];
