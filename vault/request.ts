import { hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { type Metering, type Rule, UPDATE_INTENT, findWrite } from './endpoints.js';
import { type Form, parseForm, rootOf } from './form.js';
import { BILL_KEY, CURRENCY, MAX_AMOUNT_MINOR, STRIPE_ID } from './formats.js';
import type { KeyPolicy } from './keys.js';
import { checkPortalForm } from './portal.js';
import { BILL_KEY_METADATA, REFUND_KEY_METADATA, SKIP_METADATA } from './protocol.js';
import { ProxyRefusal } from './refusals.js';

export interface RawRequest {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
}

/** What a request would do with money. The names are those of the database's `claim` type. */
export interface Effect {
  action: 'read' | 'write' | 'prepare' | 'pay' | 'confirm' | 'refund';
  idempotency_key?: string;
  digest?: string;
  target?: string;
  customer?: string;
  party?: string;
  amount_minor?: number;
  currency?: string;
  bill_key?: string;
}

/** A request rebuilt from the parts that the vault understood. Nothing else reaches Stripe. */
export interface StripeRequest {
  method: 'GET' | 'POST';
  path: string;
  /** The method and the path without its ids, which is what Stripe limits. */
  endpoint: string;
  parameters: Form;
  version: string | undefined;
  effect: Effect;
}

const ACCOUNT_HEADERS = ['stripe-account', 'stripe-context'];
const OVERRIDE_HEADERS = ['x-http-method-override', 'x-http-method', 'x-method-override'];
const FORM_TYPE = /^application\/x-www-form-urlencoded(?:; ?charset=utf-8)?$/i;
const UUID = /[0-9a-f]{8}-[0-9a-f]{4}-[47][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}/i;
const METERED = new Set('amount currency customer confirm source payment_intent charge'.split(' '));

/** Throws a `ProxyRefusal` for anything that can be refused without asking the database. */
export function readRequest(raw: RawRequest, key: KeyPolicy): StripeRequest {
  const { path, query } = splitUrl(raw.url);
  const rule = allowingRule(raw.method, path, key);
  const version = checkHeaders(raw.headers);

  if (raw.method === 'GET') {
    if (raw.body !== '') throw malformed('A GET takes its parameters in the query, not a body.');
    const parameters = parseForm(query ?? '');
    for (const name of parameters.keys()) {
      if (['key', '_method'].includes(rootOf(name))) throw parameterNotAllowed(name);
    }
    const endpoint = `GET ${rule.pattern}`;
    return { method: 'GET', path, endpoint, parameters, version, effect: { action: 'read' } };
  }

  const write = findWrite(path);
  if (write === undefined) throw new ProxyRefusal('endpoint_not_allowed');
  if (query !== undefined) throw malformed('A POST takes its parameters in the body, not a query.');
  if (raw.body !== '' && !FORM_TYPE.test(raw.headers['content-type'] ?? '')) {
    throw malformed('The body must be application/x-www-form-urlencoded.');
  }
  const parameters = parseForm(raw.body);
  for (const name of parameters.keys()) {
    const root = rootOf(name);
    const allowed = write.parameters.has(root) && (root === name || !METERED.has(root));
    if (!allowed) throw parameterNotAllowed(name);
    if (key.isReader && write.pattern === UPDATE_INTENT) checkSkipMark(name, parameters.get(name));
  }
  checkPortalForm(path, parameters);

  const effect = effectOf(write.metering, parameters, write.matcher.exec(path)?.[1]);
  effect.idempotency_key = idempotencyKeyOf(raw.headers, key);
  if (effect.action !== 'write' && effect.action !== 'prepare') {
    const sorted = [...parameters].sort(([a], [b]) => (a < b ? -1 : 1));
    const whole = JSON.stringify([key.budget, effect.idempotency_key, path, sorted]);
    effect.digest = hash('sha256', whole, 'base64url');
  }
  return { method: 'POST', path, endpoint: `POST ${write.pattern}`, parameters, version, effect };
}

/** The rest of a PaymentIntent's metadata says what it pays for, so a worker may not change it. */
function checkSkipMark(name: string, value: string | undefined): void {
  if (name === `metadata[${SKIP_METADATA}]` && value) return;
  throw new ProxyRefusal('parameter_not_allowed', `This key may only set ${SKIP_METADATA} here.`);
}

export function splitUrl(url: string): { path: string; query: string | undefined } {
  const mark = url.indexOf('?');
  const path = mark < 0 ? url : url.slice(0, mark);
  return {
    path: path.replace(/^\/stripe(?=\/)/, ''),
    query: mark < 0 ? undefined : url.slice(mark + 1),
  };
}

/** Rules match the path as it was sent, so dots, escapes and extra slashes match nothing. */
function allowingRule(method: string, path: string, key: KeyPolicy): Rule {
  const rule = key.rules.find((r) => (r.method ?? method) === method && r.matcher.test(path));
  if (rule === undefined || (method !== 'GET' && method !== 'POST')) {
    throw new ProxyRefusal('endpoint_not_allowed');
  }
  return rule;
}

/** Returns the API version that the caller asked for, the one header that is passed on. */
function checkHeaders(headers: IncomingHttpHeaders): string | undefined {
  if (ACCOUNT_HEADERS.some((name) => name in headers)) throw new ProxyRefusal('header_not_allowed');
  const odd = [...OVERRIDE_HEADERS, 'content-encoding'].find((name) => name in headers);
  if (odd !== undefined) {
    throw new ProxyRefusal('header_not_allowed', `The header ${odd} is not supported.`);
  }
  const version = headers['stripe-version']?.toString();
  if (version !== undefined && !/^\d{4}-\d{2}-\d{2}(?:\.[a-z]+)?$/.test(version)) {
    throw new ProxyRefusal('header_not_allowed', 'Stripe-Version must name one plain version.');
  }
  return version;
}

function idempotencyKeyOf(headers: IncomingHttpHeaders, key: KeyPolicy): string {
  const given = headers['idempotency-key']?.toString() ?? '';
  if (given === '' || given.startsWith('stripe-node-retry-')) {
    throw new ProxyRefusal('idempotency_key_required');
  }
  if (!/^[\x20-\x7e]{1,255}$/.test(given)) {
    throw malformed('An Idempotency-Key is up to 255 ASCII characters.');
  }
  if (key.refuseRandomIdempotencyKeys && UUID.test(given)) {
    throw new ProxyRefusal(
      'idempotency_key_required',
      'This key refuses an Idempotency-Key that looks random. Make it from what is being paid for.',
    );
  }
  return given;
}

function effectOf(metering: Metering, form: Form, idInPath: string | undefined): Effect {
  switch (metering) {
    case 'write':
      return { action: 'write', customer: optional(form, 'customer', STRIPE_ID) };
    case 'confirm':
      return { action: 'confirm', target: idInPath };
    case 'refund':
      return refundEffect(form);
    case 'charge':
      return paymentEffect('pay', form);
    case 'create_intent': {
      // Older Python clients write booleans with a capital.
      const confirm = optional(form, 'confirm', /^(?:[Tt]rue|[Ff]alse)$/)?.toLowerCase();
      return paymentEffect(confirm === 'true' ? 'pay' : 'prepare', form);
    }
  }
}

function paymentEffect(action: 'pay' | 'prepare', form: Form): Effect {
  const amount = amountOf(form);
  const currency = form.get('currency')?.toLowerCase() ?? '';
  if (amount === undefined || !CURRENCY.test(currency)) {
    throw malformed('A payment needs an amount and a three-letter currency.');
  }
  const customer = optional(form, 'customer', STRIPE_ID);
  return {
    action,
    customer,
    party:
      customer ??
      optional(form, 'payment_method', STRIPE_ID) ??
      optional(form, 'source', STRIPE_ID),
    amount_minor: amount,
    currency,
    bill_key: optional(form, `metadata[${BILL_KEY_METADATA}]`, BILL_KEY),
  };
}

function refundEffect(form: Form): Effect {
  const intent = optional(form, 'payment_intent', STRIPE_ID);
  const charge = optional(form, 'charge', STRIPE_ID);
  if ((intent === undefined) === (charge === undefined)) {
    throw malformed('A refund names either a payment_intent or a charge.');
  }
  return {
    action: 'refund',
    target: intent ?? charge,
    amount_minor: amountOf(form),
    bill_key: optional(form, `metadata[${REFUND_KEY_METADATA}]`, BILL_KEY),
  };
}

function amountOf(form: Form): number | undefined {
  const text = form.get('amount');
  if (text === undefined) return undefined;
  if (!/^[1-9]\d*$/.test(text) || Number(text) > MAX_AMOUNT_MINOR) {
    throw malformed('The amount must be a positive whole number of minor units, up to 12 digits.');
  }
  return Number(text);
}

function optional(form: Form, name: string, format: RegExp): string | undefined {
  const value = form.get(name);
  if (value === undefined || format.test(value)) return value;
  throw malformed(`The value of ${name} is not in a form that the vault can meter.`);
}

function malformed(message: string): ProxyRefusal {
  return new ProxyRefusal('request_malformed', message);
}

function parameterNotAllowed(name: string): ProxyRefusal {
  return new ProxyRefusal(
    'parameter_not_allowed',
    `The vault does not pass on ${rootOf(name)} here, as it cannot tell what money that would move.`,
  );
}
