import type Stripe from 'stripe';
import { Pool } from 'undici';
import { type IdempotencyKey, isDerivedKey } from './idempotency-key.js';

type HttpClient = NonNullable<Stripe.StripeConfig['httpClient']>;
type Request = Parameters<HttpClient['makeRequest']>;
type Response = Awaited<ReturnType<HttpClient['makeRequest']>>;

/** Carries the SDK's requests to the vault, and knows how often the SDK has sent each write. */
export class VaultTransport implements HttpClient {
  readonly #pool: Pool;
  readonly #basePath: string;
  readonly #sends = new Map<IdempotencyKey, number>();

  constructor(vaultUrl: string, timeoutMs: number) {
    const { origin, pathname } = new URL(vaultUrl);
    this.#pool = new Pool(origin, { headersTimeout: timeoutMs, bodyTimeout: timeoutMs });
    this.#basePath = pathname.replace(/\/$/, '');
  }

  getClientName(): string {
    return 'undici';
  }

  async makeRequest(...[, , path, method, headers, body]: Request): Promise<Response> {
    if (method === 'POST') this.#countSend(headers['Idempotency-Key']);
    const response = await this.#pool.request({
      path: this.#basePath + path,
      method,
      headers: headers as Record<string, string>,
      body: body || undefined,
    });
    const text = await response.body.text();
    return {
      getStatusCode: () => response.statusCode,
      getHeaders: () => response.headers as Record<string, string>,
      getRawResponse: () => ({ statusCode: response.statusCode, headers: response.headers }),
      toJSON: () => Promise.resolve(text).then(JSON.parse),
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

  close(): Promise<void> {
    return this.#pool.close();
  }

  #countSend(key: unknown): void {
    // Given no key, the SDK makes up a random one, which protects nothing after a crash.
    if (!isDerivedKey(key)) throw new Error('A write to Stripe needs a key derived from its bill');
    this.#sends.set(key, (this.#sends.get(key) ?? 0) + 1);
  }
}
