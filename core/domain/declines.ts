export interface Decline {
  /** Stripe's `decline_code`, or else its `code`. */
  code: string;
  adviceCode?: string;
  networkAdviceCode?: string;
  paymentMethod?: string;
  isDebit: boolean;
  brand?: string;
  /** The same for one card number or bank account, however often it is saved. */
  fingerprint?: string;
  /** Changes when a card gets a new number or expiry date under the same id. */
  cardVersion?: string;
}

export type DeclineVerdict =
  | { retryInMs: number }
  /** `bar`: not even an operator may have this payment method tried again. */
  | { waitsFor: WaitCode; bar: boolean };

type WaitCode =
  'needs_authentication' | 'needs_new_method' | 'no_retries_left' | 'debit_not_retried';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

const NEEDS_AUTHENTICATION = new Set(['authentication_required', 'authentication_not_handled']);

/** The card or account itself is gone, so no later bill may use it either. */
const GONE = new Set([
  'lost_card',
  'stolen_card',
  'pickup_card',
  'payment_method_restricted',
  'account_closed',
  'bank_account_closed',
  'no_account',
  'recipient_deceased',
]);

/** The saved details are wrong or out of date. */
const OUTDATED = new Set([
  'expired_card',
  'expired_payment_method',
  'incorrect_number',
  'incorrect_cvc',
  'invalid_account',
  'invalid_account_number',
  'bank_account_invalid_details',
]);

/** The customer, the bank or Stripe forbids this payment. New details do not change that. */
const FORBIDDEN = new Set([
  'revocation_of_authorization',
  'revocation_of_all_authorizations',
  'highest_risk_level',
  'transaction_not_allowed',
  'restricted_card',
  'fraudulent',
  'merchant_blacklist',
  'stop_payment_order',
  'do_not_try_again',
  'card_not_supported',
  'currency_not_supported',
  'india_recurring_payment_mandate_canceled',
  // The issuer has seen the same payment a moment ago, so a retry could be a double charge.
  'duplicate_transaction',
  'bank_account_restricted',
  'bank_account_frozen',
  'bank_account_unusable',
  'debit_not_authorized',
  'debit_disputed',
]);

const TRANSIENT = new Set([
  'processing_error',
  'issuer_not_available',
  'reenter_transaction',
  'approve_with_id',
  'try_again_later',
  'payment_method_not_available',
]);

/** A failed debit costs a fee, and most may not be presented again. So retries need a known cause. */
const RETRIED_DEBITS = new Set(['insufficient_funds', ...TRANSIENT]);

/** By brand, since the same code means different things. A number is the least wait. */
const NETWORK_ADVICE: Partial<Record<string, Partial<Record<string, 'never' | number>>>> = {
  visa: { '01': 'never' },
  mastercard: {
    '03': 'never',
    '21': 'never',
    '24': HOUR_MS,
    '25': DAY_MS,
    '26': 2 * DAY_MS,
    '27': 4 * DAY_MS,
    '28': 6 * DAY_MS,
    '29': 8 * DAY_MS,
    '30': 10 * DAY_MS,
  },
};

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
  const { code, isDebit } = decline;
  if (needsAuthentication(decline)) {
    return { waitsFor: 'needs_authentication', bar: true };
  }
  if (isHard(decline)) return { waitsFor: 'needs_new_method', bar: true };

  const atLimit = times >= (isDebit ? MAX_DEBIT_FAILURES : MAX_CARD_DECLINES);
  const gapMs = retryGapsMs[times - 1];
  if (atLimit || gapMs === undefined) return { waitsFor: 'no_retries_left', bar: atLimit };
  if (isDebit && !RETRIED_DEBITS.has(code)) {
    return { waitsFor: 'debit_not_retried', bar: false };
  }
  const scheduledMs = TRANSIENT.has(code) && times === 1 ? Math.min(gapMs, HOUR_MS) : gapMs;
  return { retryInMs: Math.max(scheduledMs, leastWaitMs(decline)) };
}

export function needsAuthentication({ code }: Decline): boolean {
  return NEEDS_AUTHENTICATION.has(code);
}

/** Whether the decline rules the card or account out for every bill. */
export function blocksMethod({ code }: Decline): boolean {
  return GONE.has(code);
}

/** Whether the card deserves another try once it has a new number or expiry date. */
export function endsWithRenewal(decline: Decline): boolean {
  if (GONE.has(decline.code) || OUTDATED.has(decline.code)) return true;
  return !isForbidden(decline) && !needsAuthentication(decline);
}

function isHard(decline: Decline): boolean {
  const isOutdated = OUTDATED.has(decline.code) || decline.adviceCode === 'confirm_card_data';
  return GONE.has(decline.code) || isOutdated || isForbidden(decline);
}

function isForbidden(decline: Decline): boolean {
  return (
    FORBIDDEN.has(decline.code) ||
    decline.adviceCode === 'do_not_try_again' ||
    networkAdviceOf(decline) === 'never'
  );
}

function leastWaitMs(decline: Decline): number {
  const advice = networkAdviceOf(decline);
  const stripeMs = decline.code === 'card_decline_rate_limit_exceeded' ? DAY_MS : 0;
  return Math.max(stripeMs, typeof advice === 'number' ? advice : 0);
}

/** With no brand, Mastercard's codes apply: they forbid the most. */
function networkAdviceOf(decline: Decline): 'never' | number | undefined {
  const { brand = 'mastercard', networkAdviceCode } = decline;
  return NETWORK_ADVICE[brand]?.[networkAdviceCode?.padStart(2, '0') ?? ''];
}
