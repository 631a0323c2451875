import type Stripe from 'stripe';
import type { EventMark, StripeEvent } from '../domain/stripe-event.js';
import { DAY_MS } from '../platform/duration.js';
import { valueOf } from './answer.js';
import { defaultMethodOf } from './default-method.js';
import type { Gateway } from './gateway.js';
import { idOf } from './intent-outcome.js';
import { isLiveRefund } from './reversals.js';

export interface EventPage {
  events: StripeEvent[];
  newest: EventMark;
}

/** Stripe no longer has the event to go on from, so it may have dropped later ones too. */
export class EventsExpired extends Error {
  override readonly name = 'EventsExpired';
}

/** Stripe keeps events for 30 days. */
export const RETENTION_MS = 29 * DAY_MS;
const PAGE_SIZE = 100;

const METHOD_TYPES = [
  'customer.updated',
  'customer.deleted',
  'payment_method.attached',
  'payment_method.detached',
  'payment_method.updated',
  'payment_method.automatically_updated',
] satisfies Stripe.Event.Type[];

/** Stripe takes at most 20. */
const TYPES = [
  'payment_intent.succeeded',
  'payment_intent.processing',
  'payment_intent.payment_failed',
  'payment_intent.canceled',
  'charge.refunded',
  'refund.updated',
  'refund.failed',
  'charge.dispute.created',
  'charge.dispute.funds_withdrawn',
  'charge.dispute.funds_reinstated',
  'charge.dispute.closed',
  ...METHOD_TYPES,
] satisfies Stripe.Event.Type[];

/** The events after one that is known, a page at a time, oldest page first. */
export async function* eventsAfter(gateway: Gateway, eventId: string): AsyncGenerator<EventPage> {
  for (let afterId: string | undefined = eventId; afterId !== undefined;) {
    const parameters: Stripe.EventListParams = {
      types: TYPES,
      limit: PAGE_SIZE,
      ending_before: afterId,
    };
    const answer = await gateway.read((stripe) => stripe.events.list(parameters));
    if (answer.kind === 'rejected' && answer.code === 'resource_missing') {
      throw new EventsExpired(answer.reason);
    }
    const { data, has_more: hasMore } = valueOf(answer);
    const page = pageOf(data);
    if (page) yield page;
    afterId = hasMore ? page?.newest.id : undefined;
  }
}

/** The same from a time. Stripe lists newest first, so the oldest page has to be found first. */
export async function* eventsSince(gateway: Gateway, sinceMs: number): AsyncGenerator<EventPage> {
  let oldest: EventPage | undefined;
  let pageCount = 0;
  for await (const page of eventsWithin(gateway, sinceMs)) {
    oldest = page;
    pageCount++;
  }
  if (oldest === undefined) return;
  yield oldest;
  if (pageCount > 1) yield* eventsAfter(gateway, oldest.newest.id);
}

/** Changes to customers' payment methods, newest page first. */
export function methodEventsSince(gateway: Gateway, sinceMs: number): AsyncGenerator<EventPage> {
  return eventsWithin(gateway, sinceMs, undefined, METHOD_TYPES);
}

/** Newest page first. */
export async function* eventsWithin(
  gateway: Gateway,
  sinceMs: number,
  untilMs?: number,
  types: string[] = TYPES,
): AsyncGenerator<EventPage> {
  const created = { gte: Math.floor(sinceMs / 1000), lte: untilMs && Math.ceil(untilMs / 1000) };
  const pages = gateway.pages((stripe, paging) =>
    stripe.events.list({ types, created, ...paging }),
  );
  for await (const events of pages) {
    const page = pageOf(events);
    if (page) yield page;
  }
}

function pageOf(events: Stripe.Event[]): EventPage | undefined {
  const [newest] = events;
  if (newest === undefined) return undefined;
  const relevant = events.flatMap((event) => {
    const [kind, subject, claim = null] = claimOf(event) ?? [];
    return kind && subject ? [{ eventId: event.id, kind, subject, claim }] : [];
  });
  return { events: relevant, newest: { id: newest.id, createdAtMs: newest.created * 1000 } };
}

type Claim = [kind: StripeEvent['kind'], subject: string | null, claim?: string | null];

function claimOf({ type, data }: Stripe.Event): Claim | undefined {
  switch (type) {
    case 'payment_intent.succeeded':
      return ['succeeded', data.object.id];
    case 'payment_intent.canceled':
      return ['canceled', data.object.id];
    case 'payment_intent.processing':
      return ['processing', data.object.id, latestChargeOf(data.object)];
    case 'payment_intent.payment_failed':
      return ['failed', data.object.id, latestChargeOf(data.object)];
    case 'charge.refunded':
      return ['refunded', idOf(data.object.payment_intent), String(data.object.amount_refunded)];
    case 'refund.updated':
    case 'refund.failed':
      return isLiveRefund(data.object) ? undefined : ['reversed', idOf(data.object.payment_intent)];
    case 'charge.dispute.created':
    case 'charge.dispute.funds_withdrawn':
    case 'charge.dispute.funds_reinstated':
    case 'charge.dispute.closed':
      return ['reversed', idOf(data.object.payment_intent)];
    case 'customer.updated': {
      const { invoice_settings: invoiceSettings, default_source: source } =
        data.previous_attributes ?? {};
      const changed = invoiceSettings?.default_payment_method !== undefined || source !== undefined;
      return changed ? ['new_method', data.object.id, defaultMethodOf(data.object)?.id] : undefined;
    }
    case 'customer.deleted':
      return ['new_method', data.object.id];
    case 'payment_method.attached':
      return ['new_method', idOf(data.object.customer), data.object.id];
    case 'payment_method.detached':
      return ['new_method', idOf(data.previous_attributes?.customer)];
    case 'payment_method.updated':
      return data.previous_attributes?.card && ['new_method', idOf(data.object.customer)];
    case 'payment_method.automatically_updated':
      return ['new_method', idOf(data.object.customer)];
    default:
      return undefined;
  }
}

/** Events come in the account's own API version, and old ones name the charge only on a failure. */
function latestChargeOf(intent: Stripe.PaymentIntent): string | null {
  return idOf(intent.latest_charge) ?? intent.last_payment_error?.charge ?? null;
}
