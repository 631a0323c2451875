import { z } from 'zod';
import { type CallOptions, checkOptions } from '../call.js';
import { type Connections, withConnections } from '../connections.js';
import { inTransaction } from '../platform/database.js';
import { MINUTE_MS } from '../platform/duration.js';
import { Refusal } from '../platform/errors.js';
import { recordAct } from './audit-events.js';
import { withAuthority } from './authority.js';
import { countLiveLinks, issueCredential } from './credentials.js';
import { canonicalEmail } from './email.js';
import { findUser, lockUsers, requireUser } from './queries.js';
import { ownerFor } from './tokens.js';

export interface SignInLink {
  id: string;
  email: string;
  /** Works once. It is a credential. Only a path, if the console's address is not known. */
  url: string;
  secret: string;
  expiresAt: Date;
}

const LIFETIME_MINUTES = 30;
const LIFETIME = { lifetimeMs: LIFETIME_MINUTES * MINUTE_MS };
/** Anyone may ask for a user's link, so this bounds the mail that they can cause. */
const MAX_LIVE_LINKS = 3;

export function createSignInLink(
  address: string,
  options: CallOptions & { send?: boolean } = {},
): Promise<SignInLink> {
  checkOptions(options, { send: z.boolean() });
  return withAuthority('viewer', ['database'], options, async (connections, caller) => {
    const link = await inTransaction(connections.database, async (transaction) => {
      const { email } = await requireUser(transaction, ownerFor(caller, address));
      const action = options.send ? 'sign-in link e-mailed' : 'sign-in link created';
      await recordAct(transaction, caller, action, { subject: email });
      return linkFrom(connections, await issueCredential(transaction, 'link', email, LIFETIME));
    });
    if (options.send) await send(connections, link);
    return link;
  });
}

/** It says nothing of whether the address is a user's, but takes longer if it is: do not await it in a reply. */
export function requestSignInLink(address: string, options: CallOptions = {}): Promise<void> {
  return withConnections(['database'], options, async (connections) => {
    const email = canonicalEmail(address);
    if (email === undefined) return;
    const link = await inTransaction(connections.database, async (transaction) => {
      await lockUsers(transaction);
      if (!(await findUser(transaction, email))) return undefined;
      if ((await countLiveLinks(transaction, email)) >= MAX_LIVE_LINKS) return undefined;
      return linkFrom(connections, await issueCredential(transaction, 'link', email, LIFETIME));
    });
    if (link) await send(connections, link);
  });
}

function linkFrom(
  { settings }: Connections,
  { id, email, secret, expiresAt }: Awaited<ReturnType<typeof issueCredential>>,
): SignInLink {
  const url = `${settings.BILLONCE_CONSOLE_URL ?? ''}/sign-in/link?code=${secret}`;
  return { id, email, url, secret, expiresAt: expiresAt as Date };
}

async function send({ database, settings }: Connections, link: SignInLink): Promise<void> {
  const { isLive, mailServerOf, submitMail } = await import('../notifications/mail/smtp.js');
  const server = mailServerOf(settings);
  if (!server || settings.BILLONCE_CONSOLE_URL === undefined) {
    const message = 'To e-mail a link, set BILLONCE_SMTP_URL and BILLONCE_CONSOLE_URL.';
    throw new Refusal(message, [], 'invalid_settings');
  }
  const { status, detail } = await submitMail(server, await isLive(database), {
    id: link.id,
    to: link.email,
    subject: 'Sign in to billonce',
    text:
      `This link signs you in to billonce. It works once, within ${LIFETIME_MINUTES} minutes.\n\n` +
      `${link.url}\n\nDo not pass it on. If you did not expect it, ignore it.\n`,
  });
  if (status !== 'sent')
    throw new Refusal(`The link may not have been e-mailed: ${detail ?? status}.`);
}
