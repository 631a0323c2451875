import type { ReasonCode } from '../../core/index.js';

const KEEP_QUIET = '(tell the customer only that it was declined)';

/** Stripe's commonest codes. Any other is shown with spaces for its underscores. */
const DECLINES = new Map(
  Object.entries({
    insufficient_funds: 'there was not enough money in the account',
    generic_decline: 'the bank declined it, and gave no reason',
    card_declined: 'the bank declined it, and gave no reason',
    do_not_honor: 'the bank declined it, and gave no reason',
    expired_card: 'the card has expired',
    incorrect_cvc: 'the card’s security code is wrong',
    incorrect_number: 'the card’s number is wrong',
    card_velocity_exceeded: 'the card is over its limit',
    processing_error: 'the bank had a fault',
    issuer_not_available: 'the bank could not be reached',
    authentication_required: 'the bank wants the customer’s confirmation',
    account_closed: 'the bank account is closed',
    no_account: 'the bank account was not found',
    debit_not_authorized: 'the customer has not allowed this debit',
    lost_card: `the card is reported lost ${KEEP_QUIET}`,
    stolen_card: `the card is reported stolen ${KEEP_QUIET}`,
    pickup_card: `the bank has withdrawn the card ${KEEP_QUIET}`,
    restricted_card: `the bank has restricted the card ${KEEP_QUIET}`,
    payment_method_restricted: `the bank has restricted the card ${KEEP_QUIET}`,
    fraudulent: `fraud is suspected ${KEEP_QUIET}`,
    highest_risk_level: `fraud is suspected ${KEEP_QUIET}`,
    merchant_blacklist: `the card is on your block list ${KEEP_QUIET}`,
  }),
);

/** The reasons that start with one of Stripe's codes, or go on with one after a semicolon. */
const WITH_DECLINE: (ReasonCode | null)[] = [
  'declined',
  'needs_authentication',
  'needs_new_method',
  'no_retries_left',
  'debit_not_retried',
  'stripe_error',
  'window_ended',
];

const FOR_THE_CONSOLE: [forTheTerminal: RegExp, here: string][] = [
  [/run (the|that|its) file again/gi, 'upload $1 file again'],
  [/PaymentIntent/g, 'payment'],
];

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function explainDecline(code: string): string {
  return DECLINES.get(code) ?? code.replaceAll('_', ' ');
}

export function withoutJargon(text: string): string {
  return FOR_THE_CONSOLE.reduce((said, [jargon, plain]) => said.replace(jargon, plain), text);
}

/** A bill's reason, without Stripe's codes. A person's own words stay as they are. */
export function explain(reason: string | null, code: ReasonCode | null): string {
  if (reason === null || code === null) return reason ?? '';
  if (code === 'disputed') return `The customer’s claim: ${reason.replaceAll('_', ' ')}`;
  const worded = WITH_DECLINE.includes(code)
    ? reason.replace(/(?<=^|; )[a-z_]+(?=:|$)/g, explainDecline)
    : reason;
  return capitalized(withoutJargon(worded));
}

export const REFUND_NAMES: Record<string, string> = {
  waiting: 'Not yet sent',
  unknown: 'Sent, with no answer yet',
  pending: 'On its way',
  succeeded: 'Refunded',
  failed: 'Failed',
  dropped: 'Not made',
  stopped: 'Stopped',
  held: 'Held',
};
