declare const derived: unique symbol;

/** Only `idempotencyKey` makes one, so a write cannot go out under a key made up on the spot. */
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

export function isDerivedKey(header: unknown): header is IdempotencyKey {
  return typeof header === 'string' && /^[0-9a-f]{32}:[a-z]+:\w/.test(header);
}
