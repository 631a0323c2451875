import { isDeepStrictEqual } from 'node:util';
import type Stripe from 'stripe';
import type { Answer, Event, Failure, Origin } from '../model/records.js';
import * as balance from './balance-objects.js';
import * as billing from './billing-objects.js';
import * as objects from './objects.js';
import * as portal from './portal-objects.js';

export const API_VERSION: Stripe.LatestApiVersion = '2026-12-16.endive';

type Json = Record<string, unknown>;

export function requestId({ requestNumber }: Origin): string {
  return `req_${String(requestNumber).padStart(14, '0')}`;
}

export function render(answer: Answer, livemode: boolean): Json {
  switch (answer.object) {
    case 'account':
      return {
        id: answer.id,
        object: 'account',
        charges_enabled: answer.chargesEnabled,
      } satisfies Partial<Stripe.Account>;
    case 'customer':
      return { ...objects.customer(answer, livemode) };
    case 'payment_method':
      return objects.paymentMethod(answer, livemode);
    case 'mandate':
      return objects.mandate(answer, livemode);
    case 'payment_intent':
      return objects.paymentIntent(answer, livemode);
    case 'charge':
      return objects.charge(answer, livemode);
    case 'refund':
      return objects.refund(answer);
    case 'dispute':
      return objects.dispute(answer, livemode);
    case 'balance':
      return balance.balance(answer.funds, livemode);
    case 'balance_transaction':
      return { ...balance.transaction(answer.row, answer.status) };
    case 'payout':
      return balance.payout(answer, livemode);
    case 'invoice':
      return billing.invoice(answer, livemode);
    case 'subscription':
      return billing.subscription(answer, livemode);
    case 'billing_portal.configuration':
      return portal.configuration(answer, livemode);
    case 'billing_portal.session':
      return portal.session(answer, livemode);
    case 'event':
      return renderEvent(answer, livemode);
    case 'error':
      return { error: renderFailure(answer, livemode) };
    case 'list': {
      const data = answer.data.map((item) => render(item, livemode));
      return { object: 'list', data, has_more: answer.hasMore, url: answer.url };
    }
    case 'expanded':
      return withField(render(answer.base, livemode), answer.field, render(answer.value, livemode));
  }
}

function withField(json: Json, dottedPath: string, value: Json): Json {
  const [field = '', ...rest] = dottedPath.split('.');
  const inner = rest.length > 0 ? withField(json[field] as Json, rest.join('.'), value) : value;
  return { ...json, [field]: inner };
}

function renderEvent(
  event: Event,
  livemode: boolean,
): Pick<Stripe.EventBase, keyof Stripe.EventBase> {
  const object = render(event.subject, livemode);
  const changed =
    event.previous &&
    Object.entries(render(event.previous, livemode)).filter(
      ([field, value]) => !isDeepStrictEqual(value, object[field]),
    );
  return {
    id: event.id,
    object: 'event',
    api_version: API_VERSION,
    created: event.created,
    data: { object, previous_attributes: changed && Object.fromEntries(changed) },
    livemode,
    pending_webhooks: 0,
    request: {
      id: event.origin && requestId(event.origin),
      idempotency_key: event.origin?.idempotencyKey ?? null,
    },
    type: event.type,
  };
}

function renderFailure(failure: Failure, livemode: boolean): Json {
  const { type, code, message, param, attempt, intent } = failure;
  return {
    type,
    code,
    message,
    param,
    ...(attempt && objects.paymentError(attempt, livemode)),
    payment_intent: intent && render(intent, livemode),
  };
}
