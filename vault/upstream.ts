import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import { dispatcherFor } from '../core/platform/proxy.js';
import { encodeForm } from './form.js';
import type { StripeRequest } from './request.js';

export interface StripeAnswer {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export type Delivery =
  | { result: 'answered'; answer: StripeAnswer }
  /** Sent, or partly sent, with no whole answer. */
  | { result: 'lost'; timedOut: boolean }
  /** Not a byte was written. */
  | { result: 'unreachable'; error: Error }
  | { result: 'too_late' };

const CONNECT_TIMEOUT_MS = 10_000;

/** The only code that holds the Stripe key. It never retries. */
export class Upstream {
  readonly #dispatcher: Dispatcher;
  readonly #origin: string;
  readonly #basePath: string;
  readonly #authorization: string;
  readonly #timeoutMs: number;

  constructor(apiBase: string, stripeKey: string, timeoutMs: number) {
    const { origin, pathname } = new URL(apiBase);
    this.#dispatcher = dispatcherFor(origin, {
      connectTimeout: Math.min(timeoutMs, CONNECT_TIMEOUT_MS),
      // These two measure silence. `send` bounds the whole exchange instead.
      headersTimeout: 0,
      bodyTimeout: 0,
    });
    this.#origin = origin;
    this.#basePath = pathname.replace(/\/+$/, '');
    this.#authorization = `Bearer ${stripeKey}`;
    this.#timeoutMs = timeoutMs;
  }

  /** Writes the request unless `performance.now()` has passed `sendBy` when a socket is ready. */
  send(request: StripeRequest, sendBy = Infinity): Promise<Delivery> {
    return new Promise((resolve) => {
      let status = 0;
      let headers: IncomingHttpHeaders = {};
      const chunks: Buffer[] = [];
      let timeout: NodeJS.Timeout | undefined;
      let failure: Delivery | undefined;

      this.#dispatcher.dispatch(this.#describe(request), {
        // Called with a connected socket, in the same tick as the write.
        onRequestStart: (controller) => {
          if (performance.now() > sendBy) {
            failure ??= { result: 'too_late' };
            // Unlike aborting, throwing keeps the connection for the next try.
            throw new Error('The time to send has passed');
          }
          failure = { result: 'lost', timedOut: false };
          timeout ??= setTimeout(() => {
            failure = { result: 'lost', timedOut: true };
            controller.abort(new Error('Stripe took too long'));
          }, this.#timeoutMs);
        },
        onResponseStart: (_controller, statusCode, given) => {
          status = statusCode;
          headers = given;
        },
        onResponseData: (_controller, chunk) => {
          chunks.push(chunk);
        },
        onResponseEnd: () => {
          clearTimeout(timeout);
          resolve({ result: 'answered', answer: { status, headers, body: Buffer.concat(chunks) } });
        },
        onResponseError: (_controller, error) => {
          clearTimeout(timeout);
          resolve(failure ?? { result: 'unreachable', error });
        },
      });
    });
  }

  /** A read of the vault's own, which is neither paced nor audited. */
  read(path: string): Promise<Delivery> {
    return this.send({
      method: 'GET',
      path,
      endpoint: `GET ${path}`,
      parameters: new Map(),
      version: undefined,
      effect: { action: 'read' },
    });
  }

  close(): Promise<void> {
    return this.#dispatcher.close();
  }

  #describe(request: StripeRequest): Dispatcher.DispatchOptions {
    const form = encodeForm(request.parameters);
    const path = this.#basePath + request.path;
    const origin = this.#origin;
    const headers: IncomingHttpHeaders = {
      authorization: this.#authorization,
      'user-agent': 'billonce-vault',
      'stripe-version': request.version,
    };
    if (request.method === 'GET') {
      return { origin, method: 'GET', path: form === '' ? path : `${path}?${form}`, headers };
    }
    headers['content-type'] = 'application/x-www-form-urlencoded';
    headers['idempotency-key'] = request.effect.idempotency_key;
    return { origin, method: 'POST', path, headers, body: form };
  }
}
