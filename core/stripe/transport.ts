import type Stripe from 'stripe';
import { Client, type Dispatcher, errors } from 'undici';
import { type IdempotencyKey, isDerivedKey } from './idempotency-key.js';

type HttpClient = NonNullable<Stripe.StripeConfig['httpClient']>;
type Request = Parameters<HttpClient['makeRequest']>;
type Response = Awaited<ReturnType<HttpClient['makeRequest']>>;

interface Reply {
  statusCode: number;
  headers: Record<string, string>;
  text: string;
}

/** Carries the SDK's requests to the vault, and knows how often the SDK has sent each write. */
export class VaultTransport implements HttpClient {
  readonly #connect: () => Client;
  readonly #clients: Client[] = [];
  /** A stack, since undici's own pool searches all its connections for each request. */
  readonly #idle: Client[] = [];
  readonly #basePath: string;
  readonly #sends = new Map<IdempotencyKey, number>();
  #isClosed = false;

  constructor(vaultUrl: string, timeoutMs: number) {
    const { origin, pathname } = new URL(vaultUrl);
    this.#connect = () => new Client(origin, { headersTimeout: timeoutMs, bodyTimeout: timeoutMs });
    this.#basePath = pathname.replace(/\/$/, '');
  }

  getClientName(): string {
    return 'undici';
  }

  async makeRequest(...[, , path, method, headers, body]: Request): Promise<Response> {
    if (method === 'POST') this.#countSend(headers['Idempotency-Key']);
    const reply = await this.#exchange({
      path: this.#basePath + path,
      method,
      headers: headers as Record<string, string>,
      body: body || undefined,
    });
    return {
      getStatusCode: () => reply.statusCode,
      getHeaders: () => reply.headers,
      getRawResponse: () => ({ statusCode: reply.statusCode, headers: reply.headers }),
      toJSON: () => Promise.resolve(reply.text).then(JSON.parse),
      toStream: () => {
        throw new Error('billonce reads no streams from Stripe');
      },
    };
  }

  /** How often this key has gone out since the last call. */
  takeSendCount(key: IdempotencyKey): number {
    const count = this.#sends.get(key) ?? 0;
    this.#sends.delete(key);
    return count;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(this.#clients.map((client) => client.close()));
  }

  async #exchange(request: Dispatcher.DispatchOptions): Promise<Reply> {
    if (this.#isClosed) throw new errors.ClientClosedError();
    let client = this.#idle.pop();
    if (client === undefined) this.#clients.push((client = this.#connect()));
    try {
      return await replyTo(client, request);
    } finally {
      this.#idle.push(client);
    }
  }

  #countSend(key: unknown): void {
    // Given no key, the SDK makes up a random one, which protects nothing after a crash.
    if (!isDerivedKey(key)) throw new Error('A write to Stripe needs a key derived from its bill');
    this.#sends.set(key, (this.#sends.get(key) ?? 0) + 1);
  }
}

/** Unlike `client.request`, this makes no stream for a body that is only ever read whole. */
function replyTo(client: Client, request: Dispatcher.DispatchOptions): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const head = { statusCode: 0, headers: {} };
    const chunks: Buffer[] = [];
    client.dispatch(request, {
      // undici takes a handler without this for one of its older kind.
      onRequestStart: () => undefined,
      onResponseStart: (_, statusCode, headers) => Object.assign(head, { statusCode, headers }),
      onResponseData: (_, chunk) => chunks.push(chunk),
      onResponseEnd: () => resolve({ ...head, text: Buffer.concat(chunks).toString() }),
      onResponseError: (_, error) => reject(error),
    });
  });
}
