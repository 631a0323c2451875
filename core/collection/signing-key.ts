import type { Queryable } from '../platform/database.js';
import { keepSecret } from '../platform/secrets.js';

/** The secret that this ledger's workers share, and that Temporal never sees. */
export async function readSigningKey(database: Queryable): Promise<string> {
  const { rows } = await database.query<{ secret: string }>(
    'SELECT secret FROM billonce.signing_key',
  );
  const [{ secret }] = rows as [{ secret: string }];
  keepSecret(secret);
  return secret;
}
