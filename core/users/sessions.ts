import { z } from 'zod';
import { type CallOptions, checkRequired } from '../call.js';
import { withConnections } from '../connections.js';
import { type Transaction, inTransaction } from '../platform/database.js';
import { DAY_MS } from '../platform/duration.js';
import { Refusal } from '../platform/errors.js';
import { recordAct } from './audit-events.js';
import { needsTwoPeople } from './authority.js';
import { deleteSession, forgetExpired, hashOf, issueCredential, takeLink } from './credentials.js';
import { canonicalEmail } from './email.js';
import { type User, bindIdentity, findUser } from './queries.js';

export interface NewSession {
  /** Stands for the user in each call, as a personal token does. */
  token: string;
  user: User;
  expiresAt: Date;
}

/** The claims of an ID token that the caller has verified. */
export interface Identity {
  issuer: string;
  subject: string;
  email: string;
  emailVerified: boolean;
}

const LIFETIME_MS = DAY_MS / 2;

export function signIn(linkSecret: string, options: CallOptions = {}): Promise<NewSession> {
  const refusal = 'This link has expired or has been used. Ask for a new one.';
  return openSession(options, 'by a link', refusal, (transaction) =>
    takeLink(transaction, linkSecret),
  );
}

export function signInWithIdentity(
  identity: Identity,
  options: CallOptions = {},
): Promise<NewSession> {
  const refusal =
    'Your account there is not that of a user here, or its address is not verified. Ask an admin.';
  checkRequired(identity, {
    issuer: z.string(),
    subject: z.string(),
    email: z.string(),
    emailVerified: z.boolean(),
  });
  const email = identity.emailVerified ? canonicalEmail(identity.email) : undefined;
  return openSession(options, `through ${identity.issuer}`, refusal, async (transaction) =>
    email !== undefined && (await bindIdentity(transaction, email, identity)) ? email : undefined,
  );
}

export function readSession(
  options: CallOptions & { token: string },
): Promise<{ user: User; twoPeople: boolean }> {
  checkRequired(options, { token: z.string() });
  return withConnections(['database'], options, async ({ database }, user) => ({
    user: user as User,
    twoPeople: await needsTwoPeople(database),
  }));
}

/**
 * A repeat waits for the first submission, and gets its outcome as JSON has kept it. One that threw
 * may be submitted again.
 */
export function submitOnce<Outcome>(
  formId: string,
  act: () => Promise<Outcome>,
  options: CallOptions & { token: string },
): Promise<Outcome> {
  checkRequired(
    { ...options, formId },
    { token: z.string(), formId: z.string().regex(/^[\w-]{1,100}$/) },
  );
  const key = [hashOf(options.token), formId];
  return withConnections(['database'], options, ({ database }) =>
    inTransaction(database, async (transaction) => {
      const { rows } = await transaction.query<{ outcome: { value: Outcome } | null }>(
        `INSERT INTO billonce.submitted_forms (session, id) VALUES ($1, $2)
         ON CONFLICT (session, id) DO UPDATE SET id = $2 RETURNING outcome`,
        key,
      );
      if (rows[0]?.outcome) return rows[0].outcome.value;
      const value = await act();
      await transaction.query(
        'UPDATE billonce.submitted_forms SET outcome = $3 WHERE (session, id) = ($1, $2)',
        [...key, { value }],
      );
      return value;
    }),
  );
}

export function signOut(options: CallOptions & { token: string }): Promise<void> {
  checkRequired(options, { token: z.string() });
  return withConnections(['database'], options, ({ database }) =>
    deleteSession(database, options.token),
  );
}

function openSession(
  options: CallOptions,
  detail: string,
  refusal: string,
  identify: (transaction: Transaction) => Promise<string | undefined>,
): Promise<NewSession> {
  return withConnections(['database'], options, async ({ database }) => {
    await forgetExpired(database);
    return inTransaction(database, async (transaction) => {
      const email = await identify(transaction);
      const user = email === undefined ? undefined : await findUser(transaction, email);
      if (!user) throw new Refusal(refusal, [], 'unauthenticated');
      const session = await issueCredential(transaction, 'session', user.email, {
        lifetimeMs: LIFETIME_MS,
      });
      await recordAct(transaction, { actor: user.email }, 'signed in', { detail });
      return { token: session.secret, user, expiresAt: session.expiresAt as Date };
    });
  });
}
