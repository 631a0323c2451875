import type { IncomingMessage } from 'node:http';
import qs from 'qs';
import type { Endpoint } from '../api/endpoint.js';
import { findRoute } from '../api/routes.js';
import type { Account } from '../model/account.js';

const FORM = 'application/x-www-form-urlencoded';

export interface ApiRequest {
  method: string;
  path: string;
  endpoint: Endpoint | undefined;
  pathId: string;
  params: Record<string, unknown>;
  hasFormBody: boolean;
  apiKey: string;
  idempotencyKey: string | null;
}

function readApiKey(authorization = ''): string {
  const [scheme, credentials = ''] = authorization.split(' ');
  if (scheme === 'Bearer') return credentials;
  if (scheme !== 'Basic') return '';
  return Buffer.from(credentials, 'base64').toString().split(':')[0] ?? '';
}

export function readRequest(message: IncomingMessage, body: string): ApiRequest {
  const { method = '', url = '', headers } = message;
  const [path = '', ...query] = url.split('?');
  const [endpoint, pathId] = findRoute(method, path);
  // Stripe merges a POST's query with its body, and the last value of a name wins.
  const params = qs.parse(`${query.join('?')}&${body}`, {
    duplicates: 'last',
    parseArrays: false,
    plainObjects: true,
  });
  const key = headers['idempotency-key'];
  return {
    method,
    path,
    endpoint,
    pathId,
    params,
    hasFormBody: body === '' || (headers['content-type'] ?? FORM).startsWith(FORM),
    apiKey: readApiKey(headers.authorization),
    idempotencyKey: method === 'POST' && typeof key === 'string' && key !== '' ? key : null,
  };
}

/** Whom a request concerns, by name or through the object that it acts on. */
export function customerOf(account: Account, { path, pathId, params }: ApiRequest): string | null {
  if (typeof params.customer === 'string') return params.customer;
  if (path.startsWith('/v1/customers/')) return pathId;
  const id = pathId || (params.payment_intent ?? params.charge);
  if (typeof id !== 'string') return null;
  const payment = account.intents.find(id) ?? account.charges.find(id);
  const terms = (payment ?? account.refunds.find(id)?.charge)?.terms;
  return terms?.customer ?? account.methods.find(id)?.customer ?? null;
}
