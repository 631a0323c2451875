import { once } from 'node:events';
import { simpleParser } from 'mailparser';
import { SMTPServer } from 'smtp-server';

export const REDIRECT = 'sandbox@example.com';

/** An SMTP reply that refuses, for `onRecipient` or `onMessage` to throw. */
export const smtpError = (responseCode, message = 'Not now') =>
  Object.assign(new Error(message), { responseCode });

/**
 * An SMTP server on loopback, which the caller closes. A message's `to` is the customer's address,
 * even if a test key redirected it, and `recipients` is where it really went.
 */
export async function startMailbox(options = {}) {
  const server = new SMTPServer({
    authOptional: true,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    disabledCommands: ['STARTTLS'],
    closeTimeout: 1,
    onRcptTo: ({ address }, _session, done) =>
      (async () => mailbox.onRecipient(address))().then(() => done(), done),
    onData: (stream, session, done) => receive(stream, session).then(() => done(), done),
    ...options,
  });
  // A client that is killed resets its connection.
  server.on('error', () => undefined);

  async function receive(stream, { envelope }) {
    const { subject, text = '', messageId, headers, from } = await simpleParser(stream);
    const recipients = envelope.rcptTo.map(({ address }) => address);
    const to = headers.get('x-original-to') ?? recipients[0];
    const link = /https?:\/\/\S+/.exec(text)?.[0];
    const message = {
      to,
      recipients,
      from: from.value[0],
      subject,
      text,
      link,
      messageId,
      headers,
    };
    await mailbox.onMessage(message);
    mailbox.messages.push(message);
  }

  await once(server.listen(0, '127.0.0.1'), 'listening');
  const mailbox = {
    messages: [],
    onRecipient: () => undefined,
    /** Awaited before the message is kept and accepted. */
    onMessage: () => undefined,
    to: (address) => mailbox.messages.filter(({ to }) => to === address),
    /** Cuts every connection, with no reply. */
    hangUp: () => server.connections.forEach((connection) => connection._socket.destroy()),
    close: () => new Promise((resolve) => server.close(resolve)),
    environment: {
      BILLONCE_SMTP_URL: `smtp://127.0.0.1:${server.server.address().port}`,
      BILLONCE_MAIL_FROM: 'Acme <billing@example.com>',
      BILLONCE_MAIL_REDIRECT: REDIRECT,
    },
  };
  return mailbox;
}
