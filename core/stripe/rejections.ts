import type Stripe from 'stripe';
import { DAY_MS, HOUR_MS } from '../platform/duration.js';

/** What an error of Stripe's is about, which decides whether a bill fails, waits or halts its run. */
export type Subject =
  | { about: 'account' | 'method' | 'request' }
  /** Transient. */
  | { about: 'moment'; waitMs: number };

const ACCOUNT_CODES = new Set([
  'testmode_charges_only',
  'account_invalid',
  'api_key_expired',
  'platform_api_key_expired',
  'secret_key_required',
  'tls_version_unsupported',
]);
/** An account that may not charge is not always given a code. */
const ACCOUNT_MESSAGE = /account cannot currently make|can only make test charges/i;

const PASSING_WAITS_MS = new Map([
  ['payment_method_not_available', HOUR_MS],
  ['payment_method_provider_timeout', HOUR_MS],
  ['payment_intent_rate_limit_exceeded', HOUR_MS],
  ['processing_error', HOUR_MS],
  ['rate_limit', HOUR_MS],
  ['card_decline_rate_limit_exceeded', DAY_MS],
]);

const METHOD_CODE = /payment_method|mandate|bank_account|card|^sepa_|^account_closed$|^no_account$/;
const METHOD_PARAMETER = /^(payment_method|mandate)/;

export function subjectOf(error: Stripe.errors.StripeError): Subject {
  const { statusCode, message, param } = error;
  const code = error.code ?? '';
  // A message can quote the user's own text, which Stripe then names in `param`.
  if (ACCOUNT_CODES.has(code) || (!param && ACCOUNT_MESSAGE.test(message))) {
    return { about: 'account' };
  }
  const waitMs = PASSING_WAITS_MS.get(code);
  if (waitMs !== undefined) return { about: 'moment', waitMs };
  // A detached method and a void mandate give an error that names nothing. A confirm sends no
  // other value that could be at fault.
  const isBare = !code && !param;
  const namesMethod = METHOD_CODE.test(code) || METHOD_PARAMETER.test(param ?? '');
  return { about: isBare || namesMethod || statusCode === 402 ? 'method' : 'request' };
}
