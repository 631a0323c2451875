import { randomBytes } from 'node:crypto';

declare const derived: unique symbol;

/** Only this file makes one, so a payment cannot go out under a key made up on the spot. */
export type IdempotencyKey = string & { readonly [derived]: true };

type Operation = 'create' | 'confirm' | 'skip' | 'cancel' | 'refund';

/** `suffix` must come from the ledger, so that every retry, in any process, builds the same key. */
export function idempotencyKey(
  storedKey: string,
  operation: Operation,
  ...suffix: [string | number, ...(string | number)[]]
): IdempotencyKey {
  return [storedKey, operation, ...suffix].join(':') as IdempotencyKey;
}

/** For writes that move no money, where a replay would mislead, as with a link that has expired. */
export function singleUseKey(operation: 'portal' | 'link' | 'doctor'): IdempotencyKey {
  return `${randomBytes(16).toString('hex')}:${operation}:once` as IdempotencyKey;
}

export function isDerivedKey(header: unknown): header is IdempotencyKey {
  return typeof header === 'string' && /^[0-9a-f]{32}:[a-z]+:\w/.test(header);
}
