import { isDeepStrictEqual } from 'node:util';
import type { Context } from '../../context.js';
import { inTransaction } from '../../platform/database.js';
import { DAY_MS } from '../../platform/duration.js';
import { Refusal } from '../../platform/errors.js';
import { type Link, createLink } from '../../recovery/link.js';
import { readCustomer } from '../../stripe/default-method.js';
import { decide, isOutdatedInStripe } from './decide.js';
import { claimMessage, lockCaps, messageIdOf, recordSubmission } from './messages.js';
import type { NextLook, QueueEntry } from './queue.js';
import { type Draft, wantsLink } from './rules.js';
import { type MailServer, type MailSession, isLive, openMailSession } from './smtp.js';
import type { Render } from './templates.js';
import { variablesOf } from './variables.js';

export interface Mailer {
  server: MailServer;
  render: Render;
}

/** The next look finds what is left to say, or when the final notice is due. */
const AT_ONCE = { at: new Date(0) };

/** Sends the customer's message, if one is due. It throws if it should be tried again. */
export async function sendIfDue(
  context: Context,
  mailer: Mailer,
  entry: QueueEntry,
): Promise<NextLook> {
  const draft = await decide(context.database, entry, context.settings.BILLONCE_MAIL_RUN_CAP);
  if (!('kind' in draft)) return draft;
  // First, so that a dead server costs no Stripe calls, and a slow one leaves no message stale.
  const session = await openMailSession(mailer.server, await isLive(context.database));
  return send(context, mailer, session, entry, draft).finally(session.close);
}

async function send(
  context: Context,
  { server: { from }, render }: Mailer,
  session: MailSession,
  entry: QueueEntry,
  draft: Draft,
): Promise<NextLook> {
  const { database, gateway, settings } = context;
  const found = await readCustomer(gateway, draft.customer);
  const customer = found?.deleted ? null : found;
  // Only Stripe's address: the link is a credential, and Stripe renews it through that one.
  const address = customer?.email?.trim() ? customer.email.trim() : null;
  const link = address && wantsLink(draft) ? await linkIfAny(context, draft.customer) : null;
  if (await isOutdatedInStripe(context, draft)) return entry.planId ? { at: null } : { soon: true };

  const variables = variablesOf(draft, {
    sender: from.name || from.address,
    name: customer?.name ?? null,
    locales: customer?.preferred_locales ?? [],
    link,
  });
  const content = render(draft.kind, variables);
  const hasLink = link !== null && content.text.includes(link.url);
  const isClaimed = await inTransaction(database, async (transaction) => {
    await lockCaps(transaction, draft);
    const latest = await decide(transaction, entry, settings.BILLONCE_MAIL_RUN_CAP);
    return (
      isDeepStrictEqual(latest, draft) && claimMessage(transaction, draft, { address, hasLink })
    );
  });
  if (!isClaimed) return { soon: true };
  // The customer may yet be given an address.
  if (address === null) return { at: new Date(Date.now() + DAY_MS) };

  const id = messageIdOf(draft);
  const submission = await session.submit({ id, to: address, ...content });
  // A server's refusal may quote the text.
  const detail = submission.detail?.replaceAll(link?.url ?? '\0', '[link]') ?? null;
  await recordSubmission(database, id, { ...submission, detail });
  if (submission.status === 'deferred') throw new Error(detail ?? 'the mail server put it off');
  return AT_ONCE;
}

/** If Stripe will make none for this customer, they are still told. */
async function linkIfAny(context: Context, customer: string): Promise<Link | null> {
  try {
    return await createLink(context, customer);
  } catch (error) {
    if (error instanceof Refusal) return null;
    throw error;
  }
}
