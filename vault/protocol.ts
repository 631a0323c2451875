/** What the vault and its clients agree on. Amounts are in minor units unless named `_usd`. */

/** On an answer of the proxy, this header means that this request did not go to Stripe. */
export const REFUSAL_HEADER = 'billonce-refusal';

/** The metadata entries that tie a PaymentIntent or a refund to its entry in a grant. */
export const BILL_KEY_METADATA = 'billonce_key';
/** Marks a PaymentIntent whose bill is skipped. It is all that a reader's key may write on one. */
export const SKIP_METADATA = 'billonce_skipped';
export const REFUND_KEY_METADATA = 'billonce_refund_key';

/** billonce's customer portal, the only one that the vault allows. Other features are off. */
export const PORTAL_CONFIGURATION = {
  name: 'billonce: update a payment method',
  metadata: { billonce: 'portal' },
  features: { payment_method_update: { enabled: true } },
};

/** How long a customer can recover a portal link. */
export const LINK_LIFE_DAYS = 30;

interface PortalConfiguration {
  object?: unknown;
  active?: boolean;
  metadata?: Record<string, string> | null;
  features?: object;
}

/** Whether a configuration, as Stripe gives it, is billonce's and still allows nothing more. */
export function isOwnPortal({ active, metadata, features = {} }: PortalConfiguration): boolean {
  const enabled = Object.entries(features as Record<string, { enabled?: boolean } | null>)
    // Binding a session to its first browser allows nothing.
    .filter(([name, feature]) => feature?.enabled && name !== 'browser_binding')
    .map(([name]) => name);
  return (
    active === true &&
    metadata?.billonce === PORTAL_CONFIGURATION.metadata.billonce &&
    enabled.join() === 'payment_method_update'
  );
}

export const MAX_BILLS_PER_PAGE = 10_000;

/** Each refusal and its HTTP status. None is 402, which Stripe's SDKs report as a declined card. */
export const REFUSAL_STATUS = {
  key_invalid: 401,
  key_revoked: 401,
  key_expired: 401,
  endpoint_not_allowed: 403,
  parameter_not_allowed: 403,
  header_not_allowed: 403,
  request_malformed: 400,
  body_too_large: 413,
  idempotency_key_required: 400,
  spend_cap_exceeded: 429,
  currency_not_capped: 403,
  not_in_grant: 403,
  duplicate_payment: 403,
  customer_limit_exceeded: 403,
  payment_intent_not_priced: 403,
  idempotency_key_in_use: 409,
  vault_busy: 503,
  vault_unavailable: 503,
} as const;

export type RefusalCode = keyof typeof REFUSAL_STATUS;

export function isRefusalCode(text: unknown): text is RefusalCode {
  return typeof text === 'string' && Object.hasOwn(REFUSAL_STATUS, text);
}

/** Whether the same request may get through later. No other refusal is worth a retry. */
export function isPassingRefusal(code: RefusalCode): boolean {
  return code === 'idempotency_key_in_use' || code === 'vault_busy' || code === 'vault_unavailable';
}

/** Why a call to the vault's own API, under `/vault`, failed. */
export type VaultErrorCode =
  | 'token_invalid'
  | 'forbidden'
  | 'invalid_request'
  | 'not_found'
  | 'grant_closed'
  | 'ceiling_exceeded'
  | 'limit_exceeded'
  | 'stripe_key_rejected'
  | 'stripe_unavailable'
  | 'vault_unavailable';

export type MinorByCurrency = Record<string, number>;

export interface Page<Item> {
  data: Item[];
  has_more: boolean;
}

export interface VaultInfo {
  /** Stripe's account id, or `key:` and the fingerprint if Stripe will not say. */
  account: string;
  livemode: boolean;
  api_base: string;
  key_fingerprint: string;
  rate: number;
  concurrency: number;
}

export type GrantKind = 'payments' | 'refunds';

export interface GrantRequest {
  kind: GrantKind;
  expires_at: string;
  label?: string;
  /** Put the grant under that series' ceiling. Its id must be `SERIES:PERIOD`. */
  series?: string;
  period?: string;
}

export interface Grant {
  /** False once the grant is closed or has expired. */
  open: boolean;
  expires_at: string;
  caps: MinorByCurrency;
  /** What counts against the caps: money moved, and money reserved for an open outcome. */
  spent: MinorByCurrency;
}

export interface GrantBill {
  key: string;
  customer: string;
  amount: number;
  currency: string;
  /** In a refunds grant, the payment to refund. */
  payment_intent?: string;
}

export interface GrantBillStatus extends GrantBill {
  /** `payment_intent` is null only while a one-step payment has had no answer. */
  payment: { payment_intent: string | null; state: 'reserved' | 'spent' } | null;
}

export interface Ceiling {
  caps: MinorByCurrency;
  /** The caps are for each period of this length, by default a month. */
  period_length?: 'month' | 'week' | 'day';
}

export interface KeySecret {
  key_id: string;
  vault_key: string;
}

export interface GrantKey extends KeySecret {
  expires_at: string;
}

export interface KeyRequest {
  vendor?: 'stripe';
  label: string;
  allowed_endpoints: string[];
  expires_at?: string;
  daily_usd_cap?: number;
  lifetime_caps?: MinorByCurrency;
  per_customer_caps?: MinorByCurrency;
  allow_repeat_payments?: boolean;
  refuse_random_idempotency_keys?: boolean;
}

export interface Key {
  key_id: string;
  vendor: 'stripe';
  label: string;
  status: 'active' | 'expired' | 'revoked';
  grant_id: string | null;
  allowed_endpoints: string[];
  created_at: string;
  expires_at: string | null;
  /** The daily cap, and what counts against it today (UTC). */
  cap_usd: number | null;
  used_usd: number | null;
  lifetime_caps: MinorByCurrency;
  spent: MinorByCurrency;
  per_customer_caps: MinorByCurrency | null;
  allow_repeat_payments: boolean;
  refuse_random_idempotency_keys: boolean;
}

export interface AuditEntry {
  id: string;
  at: string;
  key_id: string | null;
  key_label: string | null;
  caller: string;
  endpoint: string;
  customer: string | null;
  amount: number | null;
  currency: string | null;
  idempotency_key: string | null;
  verdict: 'allowed' | RefusalCode;
  /** The same customer and amount were already paid, or reserved, under another idempotency key. */
  possible_duplicate: boolean;
  /** Null on an allowed request if Stripe's answer never came. */
  stripe_status: number | null;
  stripe_request_id: string | null;
}

export interface PageRequest {
  startingAfter?: string;
  limit: number;
}

export interface AuditRequest extends PageRequest {
  keyId?: string;
  customer?: string;
  only?: 'refused' | 'duplicates';
}
