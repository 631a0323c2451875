import { Readable } from 'node:stream';
import MailComposer from 'nodemailer/lib/mail-composer';
import SMTPConnection from 'nodemailer/lib/smtp-connection';
import type { Queryable } from '../../platform/database.js';
import { SECOND_MS } from '../../platform/duration.js';
import { Refusal, messageOf } from '../../platform/errors.js';
import { isLoopback } from '../../platform/loopback.js';
import { keepSecret, redactSecrets } from '../../platform/secrets.js';
import { MAIL_ADDRESS, type Settings } from '../../platform/settings.js';

export interface Mail {
  /** Makes the Message-ID. Keep it when the same message is submitted again. */
  id: string;
  to: string;
  subject: string;
  text: string;
}

/** `deferred`: the server certainly has no copy, and may take one later. `unknown`: it may have one. */
export interface Submission {
  status: 'sent' | 'refused' | 'deferred' | 'unknown';
  detail: string | null;
}

export interface MailServer {
  url: URL;
  from: { name: string; address: string };
  redirect: string | undefined;
}

/** One connection, for one message. A pool would resend by itself what it takes to have failed. */
export interface MailSession {
  submit: (mail: Mail) => Promise<Submission>;
  close: () => void;
}

interface SmtpError {
  command?: string;
  response?: string;
  responseCode?: number;
}

const CONNECT_TIMEOUT_MS = 15 * SECOND_MS;
const REPLY_TIMEOUT_MS = 60 * SECOND_MS;

/** Undefined if e-mail is off. */
export function mailServerOf(settings: Settings): MailServer | undefined {
  const { BILLONCE_SMTP_URL: url, BILLONCE_MAIL_FROM: from } = settings;
  if (url === undefined || url === 'none') return undefined;
  if (from === undefined) {
    throw new Refusal(
      'BILLONCE_SMTP_URL needs a sender. Set BILLONCE_MAIL_FROM, as in Acme <billing@example.com>.',
      [],
      'invalid_settings',
    );
  }
  return { url: new URL(url), from: senderOf(from), redirect: settings.BILLONCE_MAIL_REDIRECT };
}

export function senderOf(from: string): MailServer['from'] {
  const [, name = '', address = from] = /^(.*)<(.*)>$/.exec(from) ?? [];
  return { name: name.trim().replace(/^"(.*)"$/, '$1'), address };
}

/** A ledger that has met no Stripe account yet counts as a test. */
export async function isLive(database: Queryable): Promise<boolean> {
  const { rowCount } = await database.query('SELECT FROM billonce.account WHERE livemode');
  return rowCount === 1;
}

/** Submits one message, at most once. */
export async function submitMail(
  server: MailServer,
  live: boolean,
  mail: Mail,
): Promise<Submission> {
  let session: MailSession | undefined;
  try {
    session = await openMailSession(server, live);
  } catch (error) {
    return { status: 'deferred', detail: redactSecrets(messageOf(error)) };
  }
  return session.submit(mail).finally(session.close);
}

/** Connects and logs in, or throws. Unless `live`, mail goes only to the redirect address. */
export async function openMailSession(
  server: MailServer,
  live: boolean,
  connectTimeoutMs = CONNECT_TIMEOUT_MS,
): Promise<MailSession> {
  const { url } = server;
  const secure = url.protocol === 'smtps:';
  // A message holds a link, which must not cross a network in the clear.
  const needsTls = !isLoopback(url.hostname) && url.searchParams.get('tls') !== 'off';
  const connection = new SMTPConnection({
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port) || (secure ? 465 : 587),
    secure,
    requireTLS: needsTls,
    ignoreTLS: !needsTls,
    connectionTimeout: connectTimeoutMs,
    greetingTimeout: connectTimeoutMs,
    socketTimeout: REPLY_TIMEOUT_MS,
  });
  // A broken connection is reported as an event, and not always to the callback that is waiting.
  let fail: (error: Error) => void = () => undefined;
  connection.on('error', (error: Error) => fail(error));
  const step = (start: (done: (error?: Error | null) => void) => void): Promise<void> =>
    new Promise((resolve, reject) => {
      fail = reject;
      start((error) => (error ? reject(error) : resolve()));
    });

  const [user, pass] = [url.username, url.password].map(decodeURIComponent);
  keepSecret(pass);
  try {
    await step((done) => connection.connect(done));
    if (user) await step((done) => connection.login({ user, pass }, done));
  } catch (error) {
    connection.close();
    throw error;
  }

  async function submit(mail: Mail): Promise<Submission> {
    const to = live ? mail.to : server.redirect;
    if (to === undefined) return refused('the key is a test key, and no redirect address is set');
    if (!MAIL_ADDRESS.test(to)) return refused('that is not one e-mail address');
    const message = compose(server, mail, to);
    const content = await message.build();
    const body = Readable.from([content]);
    try {
      await step((done) => connection.send(message.getEnvelope(), body, done));
      return { status: 'sent', detail: live ? null : `redirected to ${to}` };
    } catch (error) {
      const status = classify(error as SmtpError, body.readableDidRead);
      return { status, detail: redactSecrets(messageOf(error)) };
    }
  }
  return { submit, close: () => connection.close() };
}

function refused(detail: string): Submission {
  return { status: 'refused', detail };
}

function compose(
  { from }: MailServer,
  { id, to: intended, subject, text }: Mail,
  to: string,
): ReturnType<MailComposer['compile']> {
  return new MailComposer({
    from,
    to: { name: '', address: to },
    subject,
    text,
    messageId: `<${id}@${from.address.split('@')[1] ?? ''}>`,
    headers: {
      'Auto-Submitted': 'auto-generated',
      ...(to !== intended && { 'X-Original-To': intended }),
    },
  }).compile();
}

function classify(
  { command, response = '', responseCode = 0 }: SmtpError,
  bodyWasRead: boolean,
): Submission['status'] {
  // Once the body has left, only the server's reply to it says that it kept no copy.
  if (bodyWasRead && (command !== 'DATA' || responseCode < 400)) return 'unknown';
  if (responseCode < 500) return 'deferred';
  if (bodyWasRead) return 'refused';
  // A refused sender, login or relay is the installation's fault, and would cost every message.
  const isAboutRecipient = command === 'RCPT TO' && !/^(530|\d+[ -]5\.7\.)/.test(response);
  return isAboutRecipient ? 'refused' : 'deferred';
}
