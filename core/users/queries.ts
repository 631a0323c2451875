import type { Role } from '../domain/roles.js';
import type { Queryable, Transaction } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';

export interface User {
  /** In lower case. It is the user's name in every record. */
  email: string;
  name: string | null;
  role: Role;
  addedAt: Date;
}

export const USER_COLUMNS = 'email, name, role, added_at AS "addedAt"';

/** In a transaction, the user cannot be removed until the commit. */
export async function findUser(database: Queryable, email: string): Promise<User | undefined> {
  const { rows } = await database.query<User>(
    `SELECT ${USER_COLUMNS} FROM billonce.users WHERE email = $1 AND removed_at IS NULL FOR SHARE`,
    [email],
  );
  return rows[0];
}

export async function requireUser(database: Queryable, email: string): Promise<User> {
  const user = await findUser(database, email);
  if (user) return user;
  throw new Refusal(`There is no user ${email}.`, [], 'not_found');
}

export async function usersAfter(
  database: Queryable,
  after: string,
  limit: number,
): Promise<User[]> {
  const { rows } = await database.query<User>(
    `SELECT ${USER_COLUMNS} FROM billonce.users WHERE removed_at IS NULL AND email > $1
     ORDER BY email LIMIT $2`,
    [after, limit],
  );
  return rows;
}

/** Orders changes to users and the rule, so that two admins cannot each remove the other. */
export async function lockUsers(transaction: Transaction): Promise<void> {
  await transaction.query(`SELECT pg_advisory_xact_lock(hashtext('billonce.users'))`);
}

export async function countUsers(database: Queryable, roles: Role[]): Promise<number> {
  const { rows } = await database.query<{ count: number }>(
    'SELECT count(*) FROM billonce.users WHERE removed_at IS NULL AND role = ANY ($1)',
    [roles],
  );
  return rows[0]?.count ?? 0;
}

/** Undefined if the address is a user's already. */
export async function insertUser(
  database: Queryable,
  { email, name, role }: Pick<User, 'email' | 'role'> & { name?: string },
): Promise<User | undefined> {
  const { rows } = await database.query<User>(
    `INSERT INTO billonce.users (email, name, role) VALUES ($1, $2, $3)
     ON CONFLICT (email) DO UPDATE SET name = $2, role = $3, added_at = now(), removed_at = NULL
     WHERE users.removed_at IS NOT NULL RETURNING ${USER_COLUMNS}`,
    [email, name, role],
  );
  return rows[0];
}

export async function updateUser(database: Queryable, { email, name, role }: User): Promise<void> {
  await database.query('UPDATE billonce.users SET name = $2, role = $3 WHERE email = $1', [
    email,
    name,
    role,
  ]);
}

export async function markRemoved(transaction: Transaction, email: string): Promise<void> {
  await transaction.query(
    'UPDATE billonce.users SET removed_at = now(), identity = NULL WHERE email = $1',
    [email],
  );
  // A statement of its own, to see a credential that was made while the one above waited.
  await transaction.query('DELETE FROM billonce.credentials WHERE email = $1', [email]);
}

/** False if there is no such user, or the provider knew them as someone else before. */
export async function bindIdentity(
  database: Queryable,
  email: string,
  { issuer, subject }: { issuer: string; subject: string },
): Promise<boolean> {
  const { rowCount } = await database.query(
    `UPDATE billonce.users SET identity = ARRAY[$2, $3]
     WHERE email = $1 AND removed_at IS NULL AND (identity[1] IS DISTINCT FROM $2 OR identity[2] = $3)`,
    [email, issuer, subject],
  );
  return rowCount === 1;
}
