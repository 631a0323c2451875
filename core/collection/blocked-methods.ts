import type { SavedMethod } from '../domain/methods.js';
import type { Queryable } from '../platform/database.js';

/**
 * Selects the `code` that blocks a method, given as SQL. A card that the network has replaced keeps
 * its id and gets a new fingerprint, so the id counts only where a fingerprint is unknown.
 */
export function selectBlock(customer: string, id: string, fingerprint: string): string {
  return `SELECT code FROM billonce.blocked_methods AS blocked
    WHERE blocked.fingerprint = ${fingerprint}
      OR ((blocked.customer, blocked.payment_method) = (${customer}, ${id})
        AND (blocked.fingerprint = '' OR ${fingerprint} IS NULL))
    LIMIT 1`;
}

/** The decline code that blocks the method, if one does. */
export async function findBlock(
  database: Queryable,
  customer: string,
  { id, fingerprint }: SavedMethod,
): Promise<string | undefined> {
  const { rows } = await database.query<{ code: string }>(selectBlock('$1', '$2', '$3::text'), [
    customer,
    id,
    fingerprint,
  ]);
  return rows[0]?.code;
}

export async function blockMethod(
  database: Queryable,
  customer: string,
  { id, fingerprint = '' }: SavedMethod,
  code: string,
): Promise<void> {
  await database.query(
    `INSERT INTO billonce.blocked_methods (customer, payment_method, fingerprint, code)
     VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
    [customer, id, fingerprint, code],
  );
}
