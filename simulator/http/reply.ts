import { randomUUID } from 'node:crypto';
import { API_VERSION, render, requestId } from '../api/render.js';
import type { Answer, Origin } from '../model/records.js';
import type { ApiRequest } from './request.js';

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

export interface Outcome {
  answer: Answer;
  /** The request that first gave this answer, when it is a replay. */
  replayOf?: Origin;
}

const JSON_TYPE = { 'Content-Type': 'application/json' };

export function jsonReply(status: number, value: unknown): Reply {
  return { status, headers: { ...JSON_TYPE }, body: JSON.stringify(value) };
}

export const HTML_ERROR: Reply = {
  status: 502,
  headers: { 'Content-Type': 'text/html' },
  body: '<html><body><h1>502 Bad Gateway</h1></body></html>',
};

export function stripeReply(request: ApiRequest, origin: Origin, outcome: Outcome): Reply {
  const { answer, replayOf } = outcome;
  const error = answer.object === 'error' ? answer : undefined;
  const livemode = request.apiKey.startsWith('k_live_', 1);
  const reply = jsonReply(error?.status ?? 200, render(answer, livemode));
  const { headers } = reply;
  Object.assign(headers, error?.headers);
  headers['Stripe-Version'] = API_VERSION;
  if (error?.code === 'lock_timeout') return reply;
  headers['Request-Id'] = requestId(origin);
  if (request.method === 'POST') {
    headers['Idempotency-Key'] = request.idempotencyKey ?? randomUUID();
    headers['Original-Request'] = requestId(replayOf ?? origin);
  }
  if (replayOf) headers['Idempotent-Replayed'] = 'true';
  return reply;
}
