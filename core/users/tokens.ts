import { z } from 'zod';
import {
  type CallOptions,
  PAGE_OPTIONS,
  type Page,
  type PageOptions,
  checkOptions,
  checkRequired,
  pageOf,
} from '../call.js';
import { hasRole } from '../domain/roles.js';
import { inTransaction } from '../platform/database.js';
import { DAY_MS } from '../platform/duration.js';
import { Refusal } from '../platform/errors.js';
import { recordAct } from './audit-events.js';
import { type Caller, requireRole, withAuthority } from './authority.js';
import { type Credential, deleteToken, issueCredential, tokensOf } from './credentials.js';
import { emailFrom } from './email.js';
import { requireUser } from './queries.js';

export interface TokenOptions extends CallOptions {
  /** Whose token. By default the caller's, and only an admin may name another. */
  email?: string;
  label?: string;
  /** By default, it lasts until it is revoked. */
  lifetimeMs?: number;
}

export function createToken(options: TokenOptions = {}): Promise<Credential & { secret: string }> {
  checkOptions(options, {
    email: z.string(),
    label: z.string().max(200),
    lifetimeMs: z
      .int()
      .positive()
      .max(3650 * DAY_MS, 'must be at most ten years'),
  });
  return withAuthority('viewer', ['database'], options, ({ database }, caller) =>
    inTransaction(database, async (transaction) => {
      const { email } = await requireUser(transaction, ownerFor(caller, options.email));
      const token = await issueCredential(transaction, 'token', email, options);
      await recordAct(transaction, caller, 'token created', { subject: email, detail: token.id });
      return token;
    }),
  );
}

export function listTokens(
  options: Pick<TokenOptions, 'email'> & PageOptions & CallOptions = {},
): Promise<Page<Credential>> {
  checkOptions(options, { email: z.string(), ...PAGE_OPTIONS });
  return withAuthority('viewer', ['database'], options, async ({ database }, caller) => {
    const { email } = await requireUser(database, ownerFor(caller, options.email));
    return pageOf(await tokensOf(database, email), ({ id }) => id, options);
  });
}

export function revokeToken(tokenId: string, options: CallOptions = {}): Promise<Credential> {
  checkRequired({ tokenId }, { tokenId: z.string().regex(/^token_\w+$/, "must be a token's id") });
  checkOptions(options, {});
  return withAuthority('viewer', ['database'], options, ({ database }, caller) =>
    inTransaction(database, async (transaction) => {
      const { user } = caller;
      const owner = user && !hasRole(user, 'admin') ? user.email : undefined;
      const token = await deleteToken(transaction, tokenId, owner);
      if (!token) throw new Refusal(`You have no token ${tokenId}.`, [], 'not_found');
      await recordAct(transaction, caller, 'token revoked', {
        subject: token.email,
        detail: tokenId,
      });
      return token;
    }),
  );
}

/** Whose credentials a call is about. Another user's take an admin. */
export function ownerFor({ user }: Caller, named: string | undefined): string {
  const email = emailFrom(named ?? user?.email);
  if (email !== user?.email) requireRole(user, 'admin');
  return email;
}
