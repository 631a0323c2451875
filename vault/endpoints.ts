import { PORTAL_CONFIGURATIONS, PORTAL_SESSIONS } from './portal.js';
import type { GrantKind } from './protocol.js';

/** How a write is metered. A `write` moves no money. */
export type Metering = 'write' | 'create_intent' | 'charge' | 'confirm' | 'refund';

export interface Write {
  metering: Metering;
  parameters: ReadonlySet<string>;
}

const NOTES = 'description metadata expand';
const PAYMENT = `${NOTES} amount currency customer receipt_email shipping statement_descriptor statement_descriptor_suffix`;
const CONFIRMATION =
  'payment_method off_session mandate mandate_data return_url error_on_requires_action ' +
  'setup_future_usage use_stripe_sdk payment_method_types allowed_payment_method_types ' +
  'excluded_payment_method_types';
const CUSTOMER = `${NOTES} name email phone address shipping preferred_locales`;

function write(metering: Metering, parameters: string): Write {
  return { metering, parameters: new Set(parameters.split(' ')) };
}

/**
 * Every write that the vault forwards, with every parameter that it may carry. Listing what is
 * safe, rather than what is not, keeps out the ways to move money that Stripe has yet to invent.
 */
const WRITES: Record<string, Write> = {
  '/v1/charges': write('charge', `${PAYMENT} source`),
  '/v1/payment_intents': write(
    'create_intent',
    `${PAYMENT} ${CONFIRMATION} confirm automatic_payment_methods payment_method_configuration`,
  ),
  '/v1/payment_intents/:id': write('write', `${NOTES} receipt_email`),
  '/v1/payment_intents/:id/confirm': write('confirm', `${CONFIRMATION} receipt_email expand`),
  '/v1/payment_intents/:id/cancel': write('write', 'cancellation_reason expand'),
  '/v1/refunds': write('refund', 'payment_intent charge amount reason metadata expand'),
  '/v1/customers': write('write', `${CUSTOMER} payment_method invoice_settings`),
  '/v1/customers/:id': write('write', `${CUSTOMER} invoice_settings`),
  '/v1/payment_methods/:id/attach': write('write', 'customer expand'),
  '/v1/payment_methods/:id/detach': write('write', 'expand'),
  [PORTAL_CONFIGURATIONS]: write('write', 'name metadata features'),
  [PORTAL_SESSIONS]: write('write', 'customer configuration flow_data after_expiration'),
};

const READABLE = 'customers payment_methods payment_intents charges refunds disputes events';
const READS = [
  'GET /v1/account',
  'GET /v1/customers/:id/payment_methods',
  'GET /v1/customers/:id/payment_methods/:id',
  ...READABLE.split(' ').flatMap((name) => [`GET /v1/${name}`, `GET /v1/${name}/:id`]),
];
const CANCEL = 'POST /v1/payment_intents/:id/cancel';
/** A reader's key may use it only to mark a skip. */
export const UPDATE_INTENT = '/v1/payment_intents/:id';

export const READER_ENDPOINTS = [
  ...READS,
  'GET /v1/invoices',
  'GET /v1/subscriptions',
  'GET /v1/balance',
  'GET /v1/balance_transactions',
  'GET /v1/balance_transactions/:id',
  'GET /v1/payouts',
  'GET /v1/payouts/:id',
  CANCEL,
  `POST ${UPDATE_INTENT}`,
  PORTAL_CONFIGURATIONS,
  `POST ${PORTAL_SESSIONS}`,
];

export const GRANT_ENDPOINTS: Record<GrantKind, string[]> = {
  payments: [
    'POST /v1/payment_intents',
    'POST /v1/payment_intents/:id/confirm',
    'GET /v1/payment_intents/:id',
    CANCEL,
  ],
  refunds: ['POST /v1/refunds', ...READS],
};

/** One line of an allow-list. With no method it covers both GET and POST. */
export interface Rule {
  method: string | undefined;
  pattern: string;
  matcher: RegExp;
}

const RULE = /^(?:(GET|POST) )?(\/v1(?:\/(?:[\w-]+|:\w+|\{\w+\}))+)$/;

export function parseRule(text: string): Rule | undefined {
  const [, method, path] = RULE.exec(text) ?? [];
  if (path === undefined) return undefined;
  const pattern = path.replace(/:\w+|\{\w+\}/g, ':id');
  // Stripe's search endpoints sit where an id would.
  const matcher = new RegExp(`^${pattern.replaceAll(':id', '(?!search$)([\\w-]+)')}$`);
  return { method, pattern, matcher };
}

const WRITE_RULES = Object.entries(WRITES).flatMap(([pattern, known]) => {
  const rule = parseRule(pattern);
  return rule ? [{ ...rule, ...known }] : [];
});

export function findWrite(path: string): (Write & Rule) | undefined {
  return WRITE_RULES.find(({ matcher }) => matcher.test(path));
}

/** Why a line cannot go on an allow-list, if it cannot. */
export function ruleProblem(text: string): string | undefined {
  const rule = parseRule(text);
  if (rule === undefined) {
    return `"${text}" is not an endpoint such as /v1/charges or "POST /v1/payment_intents/:id/confirm"`;
  }
  if (rule.method !== 'GET' && findWrite(rule.pattern.replaceAll(':id', 'id')) === undefined) {
    return `the vault cannot meter writes to ${rule.pattern}; to read it, allow "GET ${rule.pattern}"`;
  }
  return undefined;
}
