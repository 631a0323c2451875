import { createHmac, hash, randomBytes, timingSafeEqual } from 'node:crypto';
import { v7 as uuidV7 } from 'uuid';

const VAULT_KEY = /^vk_(?:live|test)_([0-9a-f]{32})[0-9a-f]{64}$/;

export function hashOf(secret: string): Buffer {
  return hash('sha256', secret, 'buffer');
}

export function matchesHash(secret: string, expected: Buffer): boolean {
  return timingSafeEqual(hashOf(secret), expected);
}

/** Ids sort by age. */
export function newKeyId(): string {
  return `key_${uuidV7().replaceAll('-', '')}`;
}

/** A vault key holds its own id, so it is looked up by that and compared in constant time. */
export function keyIdIn(vaultKey: string): string | undefined {
  const id = VAULT_KEY.exec(vaultKey)?.[1];
  return id && `key_${id}`;
}

/** The credential of a `Bearer` header, or the user name of a `Basic` one, as Stripe reads them. */
export function credentialIn(authorization = ''): string {
  const [, scheme = '', value = ''] = /^(bearer|basic) +(.+)$/i.exec(authorization) ?? [];
  if (scheme.toLowerCase() !== 'basic') return value;
  return Buffer.from(value, 'base64').toString().split(':', 1)[0] ?? '';
}

export class VaultKeyMaker {
  readonly #prefix: string;
  readonly #workerToken: string;

  constructor(livemode: boolean, workerToken: string) {
    this.#prefix = livemode ? 'vk_live_' : 'vk_test_';
    this.#workerToken = workerToken;
  }

  random(keyId: string): string {
    return this.#format(keyId, randomBytes(32));
  }

  /**
   * Every replica arrives at the same secret, with nothing stored. It rests on the token that may
   * mint it anyway, so changing a leaked worker token also ends the keys that the token gave out.
   */
  derived(keyId: string): string {
    return this.#format(keyId, createHmac('sha256', this.#workerToken).update(keyId).digest());
  }

  #format(keyId: string, secret: Buffer): string {
    return this.#prefix + keyId.replace('key_', '') + secret.toString('hex');
  }
}
