import {
  BILL_KEY_METADATA,
  REFUND_KEY_METADATA,
  REFUSAL_HEADER,
  REFUSAL_STATUS,
  type RefusalCode,
  isPassingRefusal,
} from './protocol.js';

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string | Buffer;
}

export interface ExceededCap {
  period: 'daily' | 'lifetime';
  currency: string;
  cap_minor: number;
  used_minor: number;
}

const MESSAGES: Record<RefusalCode, string> = {
  key_invalid: 'Send a vault key (vk_...) where the Stripe key would go. This is not one.',
  key_revoked: 'This vault key has been revoked.',
  key_expired: 'This vault key has expired.',
  endpoint_not_allowed: "This endpoint is not on the key's allow-list.",
  parameter_not_allowed: 'This PaymentIntent would send its money to another account.',
  header_not_allowed: 'A vault key cannot act for another Stripe account.',
  request_malformed: 'The request is not in the form that Stripe clients send.',
  body_too_large: 'The request body is too large.',
  idempotency_key_required:
    'A write needs an Idempotency-Key that stays the same when you retry, such as one made from ' +
    'your invoice id. A key that the SDK makes up does not count.',
  spend_cap_exceeded: "This would pass the key's spend cap.",
  currency_not_capped: 'The key has no cap in this currency, so it may not move it.',
  not_in_grant:
    `This is not an approved bill. The amount, currency, customer and metadata[${BILL_KEY_METADATA}] ` +
    `(for a refund: amount, payment_intent and metadata[${REFUND_KEY_METADATA}]) must match one.`,
  duplicate_payment:
    'The same payment has already been made, or may have been. It was sent under another ' +
    'idempotency key, or so long ago that Stripe may have forgotten the key. Look it up in Stripe.',
  customer_limit_exceeded:
    "This would pass the key's limit for one customer, or names no customer.",
  payment_intent_not_priced:
    'The vault does not know the amount of this payment. Retrieve it through the vault first.',
  idempotency_key_in_use:
    'A request with this idempotency key is in flight. Send it again shortly.',
  vault_busy: 'Too many requests are waiting for their turn at Stripe. Send it again shortly.',
  vault_unavailable: 'The vault cannot reach its database. Send the request again shortly.',
};

/** A request that the vault did not send to Stripe. */
export class ProxyRefusal extends Error {
  override readonly name = 'ProxyRefusal';

  constructor(
    readonly code: RefusalCode,
    message = MESSAGES[code],
    readonly cap: ExceededCap | null = null,
  ) {
    super(message);
  }
}

export function refusalReply({ code, message, cap }: ProxyRefusal): Reply {
  const passing = isPassingRefusal(code);
  const text = `Refused by the billonce vault (${code}). ${message}`;
  const type = passing ? 'api_error' : 'invalid_request_error';
  return jsonReply(
    REFUSAL_STATUS[code],
    { [REFUSAL_HEADER]: code, 'stripe-should-retry': String(passing) },
    cap ? capBody(cap, text) : { error: { type, code, message: text } },
  );
}

/** The request left for Stripe, and nobody knows what became of it. */
export function lostAnswerReply(timedOut: boolean): Reply {
  const message =
    "The billonce vault sent this request, but Stripe's answer never came. It may have taken " +
    'effect. Send it again under the same idempotency key.';
  return jsonReply(
    timedOut ? 504 : 502,
    { 'stripe-should-retry': 'true' },
    { error: { type: 'api_error', code: 'stripe_answer_lost', message } },
  );
}

/** Keybrake's shape. Where `error` is a string, Stripe's SDKs show `error_description`. */
function capBody(cap: ExceededCap, text: string): object {
  const figures = `${cap.used_minor} of ${cap.cap_minor} (${cap.currency}, minor units)`;
  return {
    error: 'spend_cap_exceeded',
    ...(cap.currency === 'usd' && { cap_usd: cap.cap_minor / 100, used_usd: cap.used_minor / 100 }),
    ...cap,
    error_description: `${text} Its ${cap.period} spend is ${figures}.`,
  };
}

function jsonReply(status: number, headers: Record<string, string>, body: object): Reply {
  return {
    status,
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  };
}
