import { setTimeout as sleep } from 'node:timers/promises';
import type { Endpoint } from '../api/endpoint.js';
import type { Account } from '../model/account.js';
import { ApiError, failure } from '../model/errors.js';
import { type Random, seededRandom } from '../model/random.js';
import type { Answer, Failure, Origin } from '../model/records.js';
import { ApiKeys } from './api-keys.js';
import {
  type ArmedFault,
  EXECUTION_FAULTS,
  type FaultKind,
  Faults,
  TRANSPORT_FAULTS,
} from './faults.js';
import { IdempotencyKeys, fingerprintOf } from './idempotency.js';
import { Limiter, rateLimited } from './limiter.js';
import { HTML_ERROR, type Outcome, type Reply, jsonReply, stripeReply } from './reply.js';
import { type ApiRequest, customerOf } from './request.js';
import { type LoggedRequest, Traffic } from './traffic.js';

export interface Latency {
  min: number;
  max: number;
}

const INTERNAL_ERROR = failure(500, 'An unknown error occurred.', {
  type: 'api_error',
  headers: { 'Stripe-Should-Retry': 'false' },
});

/** Faults that turn a request away before its key is looked at. */
const REFUSALS: Partial<Record<FaultKind, Failure>> = {
  unavailable: failure(503, 'The service is temporarily unavailable.', { type: 'api_error' }),
  rate_limit: rateLimited('global-rate'),
  lock_timeout: failure(429, 'Another request is using this object.', {
    code: 'lock_timeout',
    headers: { 'Stripe-Should-Retry': 'true' },
  }),
};

/** Faults that replace the reply after the work is done. Null resets the connection. */
const SPOILT_REPLIES: Partial<Record<FaultKind, Reply | null>> = {
  drop_reply: null,
  html_error: HTML_ERROR,
  empty_json_error: jsonReply(502, {}),
};

interface Call {
  request: ApiRequest;
  origin: Origin;
  logged: LoggedRequest;
}

function asFailure(error: unknown): Failure {
  if (error instanceof ApiError) return error.failure;
  throw error;
}

/** A request still waiting does not keep the process alive once the server has closed. */
async function wait(delayMs: number): Promise<void> {
  if (delayMs > 0) await sleep(delayMs, undefined, { ref: false });
}

/** All that stands between a request and the account: keys, limits, faults and idempotency. */
export class Gateway {
  readonly limiter = new Limiter();
  readonly traffic = new Traffic();
  readonly faults: Faults;
  readonly apiKeys: ApiKeys;
  latencyMs: Latency = { min: 0, max: 0 };

  readonly #keys: IdempotencyKeys;
  readonly #random: Random;

  constructor(
    private readonly account: Account,
    seed: number,
  ) {
    this.#keys = new IdempotencyKeys(account.clock);
    this.apiKeys = new ApiKeys(account.id);
    this.faults = new Faults(seededRandom(seed));
    this.#random = seededRandom(~seed);
  }

  /** Null means that the connection is to be reset. */
  async handle(request: ApiRequest): Promise<Reply | null> {
    const { idempotencyKey } = request;
    const receivedAtMs = Date.now();
    const origin = { requestNumber: this.traffic.totals.requests, idempotencyKey, receivedAtMs };
    const logged: LoggedRequest = {
      operation: request.endpoint?.operation ?? 'unknown',
      customer: customerOf(this.account, request),
      idempotencyKey,
      status: null,
      replayed: false,
      receivedAtMs,
    };
    this.traffic.begin(logged);
    try {
      const reply = await this.#admit({ request, origin, logged });
      logged.status = reply?.status ?? null;
      return reply;
    } finally {
      this.traffic.end(logged);
    }
  }

  async #admit(call: Call): Promise<Reply | null> {
    const { request, origin } = call;
    const { endpoint } = request;
    const refuse = (answer: Failure): Reply => stripeReply(request, origin, { answer });
    const keyRefusal = this.apiKeys.refusal(request.apiKey, endpoint?.operation);
    if (keyRefusal) return refuse(keyRefusal);
    if (!endpoint) {
      return refuse(failure(404, `Unrecognized request URL (${request.method}: ${request.path}).`));
    }
    if (!request.hasFormBody) return refuse(failure(400, 'The body must be form-encoded.'));
    const overLimit = this.limiter.enter(endpoint.operation);
    if (overLimit) return refuse(overLimit);
    try {
      return await this.#transport(call, endpoint);
    } finally {
      this.limiter.leave(endpoint.operation);
    }
  }

  async #transport(call: Call, endpoint: Endpoint): Promise<Reply | null> {
    const { request, origin, logged } = call;
    const fault = this.faults.draw(TRANSPORT_FAULTS, logged);
    if (fault?.kind === 'drop_request') return null;
    const refusal = fault && REFUSALS[fault.kind];
    if (refusal) return stripeReply(request, origin, { answer: refusal });
    if (fault?.kind === 'hold') await this.faults.hold();

    const { min, max } = this.latencyMs;
    const halfLatencyMs = (min + this.#random() * (max - min)) / 2;
    await wait(halfLatencyMs);
    const outcome = await this.#once(call, endpoint, async () => {
      await wait(halfLatencyMs + (fault?.kind === 'slow_reply' ? fault.delayMs : 0));
      if (fault?.kind === 'hold_reply') await this.faults.hold();
    });
    logged.replayed = outcome.replayOf !== undefined;
    const spoilt = fault && SPOILT_REPLIES[fault.kind];
    return spoilt === undefined ? stripeReply(request, origin, outcome) : spoilt;
  }

  /** Executes the request unless its key has been seen. The key is in use until `linger` ends. */
  async #once(call: Call, endpoint: Endpoint, linger: () => Promise<void>): Promise<Outcome> {
    const { request, origin, logged } = call;
    const key = request.idempotencyKey;
    const fingerprint = key === null ? '' : fingerprintOf(request.path, request.params);
    this.account.clock.catchUp();
    let outcome: Outcome;
    let use;
    try {
      const first = key === null ? undefined : this.#keys.recall(key, fingerprint);
      if (first) {
        outcome = { answer: first.answer, replayOf: first.origin };
      } else {
        const work = endpoint.prepare(this.account, request.pathId, request.params);
        use = key === null ? undefined : this.#keys.claim(key, fingerprint, origin);
        const fault = this.faults.draw(EXECUTION_FAULTS, logged);
        outcome = { answer: this.#execute(origin, work, fault) };
      }
    } catch (error) {
      outcome = { answer: asFailure(error) };
    }
    await linger();
    if (use) use.answer = outcome.answer;
    return outcome;
  }

  #execute(origin: Origin, work: () => Answer, fault: ArmedFault | undefined): Answer {
    const run = (): Answer => {
      try {
        return this.account.onBehalfOf(origin, work);
      } catch (error) {
        return asFailure(error);
      }
    };
    if (!fault) return run();
    if (fault.kind === 'invalid_request') {
      const { message = 'The request was invalid.', code, param } = fault;
      return failure(400, message, { code: code ?? undefined, param });
    }
    if (fault.kind === 'error_after') run();
    if (fault.kind === 'error_completed_later') this.account.clock.after(fault.delayMs, run);
    return INTERNAL_ERROR;
  }
}
