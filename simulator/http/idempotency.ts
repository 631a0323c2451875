import { hash } from 'node:crypto';
import { type Clock, DAY_SECONDS } from '../model/clock.js';
import { ApiError, failure, invalid } from '../model/errors.js';
import type { Answer, Origin } from '../model/records.js';

const MAX_KEY_LENGTH = 255;

export interface KeyUse {
  readonly origin: Origin;
  readonly fingerprint: string;
  readonly expiresAt: number;
  /** Null while the first request is still running. */
  answer: Answer | null;
}

function sortedByKey(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  return Object.entries(value)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, inner]) => [key, sortedByKey(inner)]);
}

/** The order and encoding of parameters make no difference. */
export function fingerprintOf(path: string, params: object): string {
  return hash('md5', path + JSON.stringify(sortedByKey(params)), 'binary');
}

/** One space of keys for the whole account, across endpoints and API keys. */
export class IdempotencyKeys {
  readonly #uses = new Map<string, KeyUse>();

  constructor(private readonly clock: Clock) {}

  /** The finished request to replay, if there is one. Throws when the key is busy or misused. */
  recall(key: string, fingerprint: string): { origin: Origin; answer: Answer } | undefined {
    const type = 'idempotency_error';
    if (key.length > MAX_KEY_LENGTH) {
      throw invalid(`An idempotency key has at most ${MAX_KEY_LENGTH} characters.`, { type });
    }
    const use = this.#uses.get(key);
    if (!use || use.expiresAt <= this.clock.nowSeconds) return undefined;
    if (use.answer === null) {
      const message = 'Another request with this idempotency key is still in progress.';
      throw new ApiError(failure(409, message, { code: 'idempotency_key_in_use' }));
    }
    if (use.fingerprint !== fingerprint) {
      const message = `The key '${key}' was first used with another endpoint or other parameters.`;
      throw invalid(message, { type });
    }
    return { origin: use.origin, answer: use.answer };
  }

  claim(key: string, fingerprint: string, origin: Origin): KeyUse {
    const expiresAt = this.clock.nowSeconds + DAY_SECONDS;
    const use = { origin, fingerprint, expiresAt, answer: null };
    this.#uses.set(key, use);
    return use;
  }
}
