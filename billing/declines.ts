export interface Decline {
  /** Stripe's `decline_code`, or else its `code`. */
  code: string;
  adviceCode?: string;
  networkAdviceCode?: string;
  paymentMethod?: string;
  isDebit: boolean;
}

export type DeclineVerdict =
  | { retryInMs: number }
  /** `bar`: not even a person may have this payment method tried again. */
  | { waitsFor: string; bar: boolean };

const HOUR_MS = 3_600_000;

const NEEDS_AUTHENTICATION = new Set(['authentication_required', 'authentication_not_handled']);

const HARD = new Set([
  // Stripe's own list.
  'incorrect_number',
  'lost_card',
  'pickup_card',
  'stolen_card',
  'revocation_of_authorization',
  'revocation_of_all_authorizations',
  'highest_risk_level',
  'transaction_not_allowed',
  // Only the customer can mend these.
  'expired_card',
  'incorrect_cvc',
  'invalid_account',
  'restricted_card',
  'fraudulent',
  'merchant_blacklist',
  'stop_payment_order',
  'do_not_try_again',
  'card_not_supported',
  'currency_not_supported',
  // The issuer has seen the same payment a moment ago, so a retry could be a double charge.
  'duplicate_transaction',
  // Bank debits.
  'account_closed',
  'no_account',
  'invalid_account_number',
  'bank_account_restricted',
  'debit_not_authorized',
]);
const HARD_ADVICE = new Set(['do_not_try_again', 'confirm_card_data']);
/** Mastercard's "do not try again" and "stop recurring payments". */
const HARD_NETWORK_ADVICE = new Set(['03', '21']);

const PASSING = new Set([
  'processing_error',
  'issuer_not_available',
  'reenter_transaction',
  'approve_with_id',
  'try_again_later',
]);

/** The first try and Stripe's advised eight retries; Visa allows 15 in 30 days. */
const MAX_CARD_DECLINES = 9;
/** The first try and the two more that ACH allows. Each failure costs a fee. */
const MAX_DEBIT_FAILURES = 3;

/** `times` counts the declines in a row on this payment method, this one included. */
export function judgeDecline(
  decline: Decline,
  times: number,
  retryGapsMs: readonly number[],
): DeclineVerdict {
  if (needsAuthentication(decline)) {
    return { waitsFor: 'the customer must authenticate the payment', bar: true };
  }
  if (isHard(decline)) return { waitsFor: 'a new payment method is needed', bar: true };

  const atLimit = times >= (decline.isDebit ? MAX_DEBIT_FAILURES : MAX_CARD_DECLINES);
  const gapMs = retryGapsMs[times - 1];
  if (atLimit || gapMs === undefined) return { waitsFor: 'no retries are left', bar: atLimit };

  if (decline.code === 'card_decline_rate_limit_exceeded') {
    return { retryInMs: Math.max(gapMs, 24 * HOUR_MS) };
  }
  return { retryInMs: PASSING.has(decline.code) && times === 1 ? Math.min(gapMs, HOUR_MS) : gapMs };
}

export function needsAuthentication({ code }: Decline): boolean {
  return NEEDS_AUTHENTICATION.has(code);
}

function isHard({ code, adviceCode = '', networkAdviceCode = '' }: Decline): boolean {
  return (
    HARD_ADVICE.has(adviceCode) || HARD_NETWORK_ADVICE.has(networkAdviceCode) || HARD.has(code)
  );
}
