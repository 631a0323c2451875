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

/** billonce's own wording that holds nobody's data. Text that is not here is never passed on. */
const PUBLIC_PHRASES = new Set([
  'a new payment method is needed',
  'an earlier try was declined for good',
  'found in Stripe',
  'its PaymentIntent was cancelled in Stripe',
  'no retries are left',
  'paid before it could be corrected',
  'paid before it could be stopped',
  'such a debit is not retried automatically',
  'the collection window ended',
  'the customer has no default payment method',
  'the customer has several payment methods and no default',
  'the customer must authenticate the payment',
]);

const STRIPE_CODE = /^[a-z]+(_[a-z]+)*$/;
const CUSTOMER_DATA_ID = /\b(cus|pm|pi|ch|py|src|ba|card|mandate)_(?![a-z]+_|declined\b)\w+/g;
const EMAIL_ADDRESS = /[\w.+-]+@[\w-]+(\.[\w-]+)+/g;

/**
 * What a customer may be shown of their bill's reason. Errors from Stripe, the vault and the
 * database can name other customers, so only a leading code and billonce's own phrases are kept.
 */
export function publicBillReason(status: Status, reason: string | null): string | null {
  // A dispute's reason is the customer's own claim.
  if (reason === null || (status === 'disputed' && isCode(reason))) return reason;
  const clauses = reason.split('; ').map(publicClause).filter(Boolean);
  if (clauses.length > 0) return clauses.join('; ');
  return wasPaid(status) ? null : 'the payment could not be made';
}

/** For the reason of a run or a plan, which is free text for operators. */
export function withoutCustomerData(reason: string): string {
  return reason.replace(CUSTOMER_DATA_ID, '$1_***').replace(EMAIL_ADDRESS, '***');
}

function publicClause(clause: string): string {
  return clause
    .split(': ')
    .filter((part, index) => PUBLIC_PHRASES.has(part) || (index === 0 && isCode(part)))
    .map((part) => (PRIVATE_CODES.has(part) ? 'generic_decline' : part))
    .join(': ');
}

function isCode(text: string): boolean {
  return STRIPE_CODE.test(text) && withoutCustomerData(text) === text;
}
