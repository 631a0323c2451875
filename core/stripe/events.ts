import type Stripe from 'stripe';
import type { EventMark, StripeEvent } from '../domain/stripe-event.js';
import { DAY_MS } from '../platform/duration.js';
import { valueOf } from './answer.js';
import { defaultMethodOf } from './default-method.js';
import type { Gateway } from './gateway.js';
import { idOf } from './intent-outcome.js';
import { isLiveRefund } from './reversals.js';
import type { Slice } from './split-list.js';

export interface EventPage {
  events: StripeEvent[];
  /** Null for an empty page. */
  newest: EventMark | null;
  /** What this page and those before it leave to be read. */
  unread: Slice[];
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

/** The page that follows a known event, and then any others as `eventsWithin` gives them. */
export async function* eventsAfter(gateway: Gateway, eventId: string): AsyncGenerator<EventPage> {
  const answer = await gateway.read((stripe) =>
    stripe.events.list({ types: TYPES, limit: PAGE_SIZE, ending_before: eventId }),
  );
  if (answer.kind === 'rejected' && answer.code === 'resource_missing') {
    throw new EventsExpired(answer.reason);
  }
  const { data, has_more: hasMore } = valueOf(answer);
  const page = pageOf(data, []);
  yield page;
  if (hasMore && page.newest) yield* eventsWithin(gateway, page.newest.createdAtMs);
}

/** Changes to customers' payment methods, in no order. */
export function methodEventsSince(gateway: Gateway, sinceMs: number): AsyncGenerator<EventPage> {
  return eventsWithin(gateway, sinceMs, undefined, METHOD_TYPES);
}

/** The newest page, and then the others in no order. */
export function eventsWithin(
  gateway: Gateway,
  sinceMs: number,
  untilMs?: number,
  types?: string[],
): AsyncGenerator<EventPage> {
  const created = { gte: Math.floor(sinceMs / 1000), lte: untilMs && Math.ceil(untilMs / 1000) };
  return eventsIn(gateway, [{ created }], types);
}

export async function* eventsIn(
  gateway: Gateway,
  slices: Slice[],
  types: string[] = TYPES,
): AsyncGenerator<EventPage> {
  const pages = gateway.longLists(
    (stripe, paging) => stripe.events.list({ types, ...paging }),
    [{ slices }],
  );
  for await (const page of pages) yield pageOf(page.items, page.slices);
}

function pageOf(listed: Stripe.Event[], unread: Slice[]): EventPage {
  const events = listed.flatMap((event) => {
    const [kind, subject, claim = null] = claimOf(event) ?? [];
    return kind && subject ? [{ eventId: event.id, kind, subject, claim }] : [];
  });
  const [first] = listed;
  const newest = first ? { id: first.id, createdAtMs: first.created * 1000 } : null;
  return { events, newest, unread };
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
