import { type Reason, describeReason } from '../domain/reasons.js';
import { type Status, wasPaid } from '../domain/statuses.js';

/** Stripe says to keep the first four from customers. The others would tell a thief as much. */
const PRIVATE_CODES = new Set([
  'lost_card',
  'stolen_card',
  'fraudulent',
  'merchant_blacklist',
  'pickup_card',
  'restricted_card',
  'highest_risk_level',
  'payment_method_restricted',
]);

const CUSTOMER_DATA_ID = /\b(cus|pm|pi|ch|py|src|ba|card|mandate)_(?![a-z]+_|declined\b)\w+/g;
/** It also matches a word with no domain, so that no word is searched twice. */
const EMAIL_ADDRESS = /[\w.+-]+(@[\w-]+(?:\.[\w-]+)+)?/g;

/** What a customer may be shown of their bill's reason. */
export function publicBillReason(status: Status, reason: Reason | null): string | null {
  if (reason === null) return null;
  const shown = publicPart(reason);
  if (shown) return describeReason(shown);
  return wasPaid(status) ? null : 'the payment could not be made';
}

/** For the reason of a run or a plan, which is free text for operators. */
export function withoutCustomerData(reason: string): string {
  return reason
    .replace(CUSTOMER_DATA_ID, '$1_***')
    .replace(EMAIL_ADDRESS, (word, domain?: string) => (domain ? '***' : word));
}

/** Free text can name other customers, so it is never passed on. Nor is a code that is not here. */
function publicPart(reason: Reason): Reason | null {
  if (typeof reason === 'string') return null;
  switch (reason.code) {
    case 'declined':
    case 'needs_authentication':
    case 'needs_new_method':
    case 'no_retries_left':
    case 'debit_not_retried':
      return { ...reason, declineCode: publicCode(reason.declineCode) };
    case 'stripe_error':
      return publicCode(reason.stripeCode);
    case 'window_ended':
      return { ...reason, last: reason.last && publicPart(reason.last) };
    // These two leave out what is addressed to the operator.
    case 'methods_unreadable':
      return { code: 'no_method' };
    case 'several_methods':
      return 'the customer has several payment methods and no default';
    // A dispute's reason is the customer's own claim.
    case 'disputed':
    case 'declined_earlier':
    case 'no_method':
    case 'canceled_in_stripe':
    case 'found_in_stripe':
    case 'paid_before_correction':
    case 'paid_before_stop':
      return reason;
    default:
      return null;
  }
}

function publicCode(code: string): string {
  return PRIVATE_CODES.has(code) ? 'generic_decline' : withoutCustomerData(code);
}
