import { z } from 'zod';
import { BILL_KEY, CURRENCY, STRIPE_ID } from './formats.js';
import { BILL_KEY_METADATA, type GrantKind, REFUND_KEY_METADATA } from './protocol.js';
import type { StripeRequest } from './request.js';
import type { StripeAnswer } from './upstream.js';

type Standing = 'idle' | 'pending' | 'paid' | 'void';

/** A row of the database's `objects` table. */
interface SeenObject {
  id: string;
  kind: GrantKind;
  payment: string;
  customer: string | null;
  amount_minor: number;
  currency: string;
  bill_key: string | null;
  diverted: boolean;
  standing: Standing;
}

/** What an answer proves. The names are those of the database's `report` type. */
export interface Evidence {
  outcome: 'executed' | 'rejected' | 'unknown';
  replayed: boolean;
  objects: SeenObject[];
  all_refunds_of?: string;
}

/** Any other status counts as money on the move. */
const STANDINGS: Record<string, Standing> = {
  requires_payment_method: 'idle',
  requires_source: 'idle',
  requires_confirmation: 'idle',
  succeeded: 'paid',
  canceled: 'void',
  failed: 'void',
};

/** Stripe gives these before it starts work. A 409 is left out: it says that work is under way. */
const REJECTIONS = new Set([400, 401, 403, 404, 429]);

const id = z.string().regex(STRIPE_ID);
const reference = z.union([id, z.object({ id }).transform((expanded) => expanded.id)]).nullish();

const stripeObject = z.object({
  object: z.enum(['payment_intent', 'charge', 'refund']),
  id,
  amount: z.int().nonnegative(),
  currency: z.string().regex(CURRENCY),
  status: z.string(),
  customer: reference,
  payment_intent: reference,
  charge: reference,
  metadata: z.custom<Record<string, unknown>>().nullish(),
  transfer_data: z.unknown().optional(),
  on_behalf_of: z.unknown().optional(),
  application_fee_amount: z.unknown().optional(),
});

interface Body {
  object?: unknown;
  data?: unknown;
  has_more?: unknown;
  error?: { code?: unknown; payment_intent?: unknown };
}

export function evidenceIn(request: StripeRequest, answer: StripeAnswer): Evidence {
  const replayed = answer.headers['idempotent-replayed'] === 'true';
  const body = parseBody(answer.body);
  const listed = body?.object === 'list' && Array.isArray(body.data) ? body.data : undefined;
  // A search runs on a copy that lags, so its results (`search_result`) are no evidence.
  const objects = (listed ?? [body?.error?.payment_intent ?? body]).flatMap(seenObject);
  const whole =
    answer.status === 200 && body?.has_more === false && listed?.length === objects.length;
  return {
    outcome: outcomeOf(answer.status, replayed, body, objects),
    replayed,
    objects,
    all_refunds_of: whole ? paymentWhoseRefundsAreListed(request) : undefined,
  };
}

function outcomeOf(
  status: number,
  replayed: boolean,
  body: Body | undefined,
  objects: SeenObject[],
): Evidence['outcome'] {
  if (status === 200) return objects.length > 0 ? 'executed' : 'unknown';
  if (body?.error === undefined) return 'unknown';
  if (status === 402) return 'executed';
  if (REJECTIONS.has(status)) return replayed ? 'executed' : 'rejected';
  return 'unknown';
}

function paymentWhoseRefundsAreListed({ path, parameters }: StripeRequest): string | undefined {
  const narrowed = [...parameters.keys()].some(
    (name) => !/^(?:payment_intent|limit|expand\[\d+\])$/.test(name),
  );
  const payment = parameters.get('payment_intent') ?? '';
  return path === '/v1/refunds' && !narrowed && STRIPE_ID.test(payment) ? payment : undefined;
}

export function parseBody(bytes: Buffer): Body | undefined {
  try {
    return (JSON.parse(bytes.toString()) as Body | null) ?? undefined;
  } catch {
    return undefined;
  }
}

function seenObject(candidate: unknown): SeenObject[] {
  const { data: seen } = stripeObject.safeParse(candidate);
  if (seen === undefined) return [];
  // A charge carries a copy of its PaymentIntent's metadata, and must not pay the bill again.
  const keyName = { payment_intent: BILL_KEY_METADATA, refund: REFUND_KEY_METADATA, charge: null };
  const billKey = seen.metadata?.[keyName[seen.object] ?? ''];
  return [
    {
      id: seen.id,
      kind: seen.object === 'refund' ? 'refunds' : 'payments',
      payment: seen.payment_intent ?? seen.charge ?? seen.id,
      customer: seen.customer ?? null,
      amount_minor: seen.amount,
      currency: seen.currency,
      bill_key: typeof billKey === 'string' && BILL_KEY.test(billKey) ? billKey : null,
      diverted: Boolean(seen.transfer_data ?? seen.on_behalf_of ?? seen.application_fee_amount),
      standing: STANDINGS[seen.status] ?? 'pending',
    },
  ];
}
