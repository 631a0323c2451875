import { createHash, randomBytes } from 'node:crypto';
import type { Queryable } from '../platform/database.js';
import { USER_COLUMNS, type User } from './queries.js';

export interface Credential {
  id: string;
  email: string;
  label: string | null;
  createdAt: Date;
  /** Null if it lasts until it is revoked. */
  expiresAt: Date | null;
}

type Kind = 'token' | 'link' | 'session';

const COLUMNS = 'id, email, label, created_at AS "createdAt", expires_at AS "expiresAt"';

/** A secret has 256 random bits, so a fast hash with no salt protects it. */
export function hashOf(secret: string): Buffer {
  return createHash('sha256').update(secret).digest();
}

export async function issueCredential(
  database: Queryable,
  kind: Kind,
  email: string,
  { label, lifetimeMs }: { label?: string; lifetimeMs?: number },
): Promise<Credential & { secret: string }> {
  const secret = `bo_${kind}_${randomBytes(32).toString('base64url')}`;
  const { rows } = await database.query<Credential>(
    `INSERT INTO billonce.credentials (id, hash, kind, email, label, expires_at)
     VALUES ($1, $2, $3, $4, $5, now() + $6 * interval '1 millisecond') RETURNING ${COLUMNS}`,
    [`${kind}_${randomBytes(6).toString('hex')}`, hashOf(secret), kind, email, label, lifetimeMs],
  );
  return { ...(rows[0] as Credential), secret };
}

/** The role is read at each call, so a change to it holds at once. */
export async function userWithToken(database: Queryable, token: string): Promise<User | undefined> {
  const { rows } = await database.query<User>(
    `SELECT ${USER_COLUMNS} FROM billonce.credentials JOIN billonce.users USING (email)
     WHERE hash = $1 AND kind <> 'link' AND removed_at IS NULL AND coalesce(expires_at > now(), true)`,
    [hashOf(token)],
  );
  return rows[0];
}

/** Uses a link up, and gives its user's address. */
export async function takeLink(database: Queryable, secret: string): Promise<string | undefined> {
  const { rows } = await database.query<{ email: string }>(
    `DELETE FROM billonce.credentials WHERE hash = $1 AND kind = 'link' AND expires_at > now()
     RETURNING email`,
    [hashOf(secret)],
  );
  return rows[0]?.email;
}

export async function countLiveLinks(database: Queryable, email: string): Promise<number> {
  const { rows } = await database.query<{ count: number }>(
    `SELECT count(*) FROM billonce.credentials WHERE email = $1 AND kind = 'link' AND expires_at > now()`,
    [email],
  );
  return rows[0]?.count ?? 0;
}

export async function tokensOf(database: Queryable, email: string): Promise<Credential[]> {
  const { rows } = await database.query<Credential>(
    `SELECT ${COLUMNS} FROM billonce.credentials
     WHERE email = $1 AND kind = 'token' AND coalesce(expires_at > now(), true) ORDER BY created_at, id`,
    [email],
  );
  return rows;
}

/** With `email`, only if it is that user's. */
export async function deleteToken(
  database: Queryable,
  id: string,
  email?: string,
): Promise<Credential | undefined> {
  const { rows } = await database.query<Credential>(
    `DELETE FROM billonce.credentials WHERE kind = 'token' AND id = $1 AND email = coalesce($2, email)
     RETURNING ${COLUMNS}`,
    [id, email],
  );
  return rows[0];
}

export async function deleteSession(database: Queryable, secret: string): Promise<void> {
  await database.query(`DELETE FROM billonce.credentials WHERE hash = $1 AND kind = 'session'`, [
    hashOf(secret),
  ]);
}

export async function forgetExpired(database: Queryable): Promise<void> {
  await database.query('DELETE FROM billonce.credentials WHERE expires_at < now()');
  await database.query(
    'DELETE FROM billonce.submitted_forms WHERE session NOT IN (SELECT hash FROM billonce.credentials)',
  );
}
