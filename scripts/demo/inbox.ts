import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { simpleParser } from 'mailparser';
import { SMTPServer } from 'smtp-server';
import type { Environment } from '../../core/platform/settings.js';

export interface Inbox {
  /** `to` is the customer's address, which a test key moves to a header. */
  messages: { to: unknown; subject: string; text: string }[];
  environment: Environment;
  close(): Promise<void>;
}

/** A mail server on loopback that keeps what it gets, and delivers nothing. */
export async function openInbox(): Promise<Inbox> {
  const messages: Inbox['messages'] = [];
  const server = new SMTPServer({
    disabledCommands: ['AUTH', 'STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 1,
    onData(stream, _session, done) {
      simpleParser(stream).then(({ headers, subject = '', text = '' }) => {
        messages.push({ to: headers.get('x-original-to'), subject, text });
        done();
      }, done);
    },
  });
  // The worker that the demo kills may reset a connection.
  server.on('error', () => undefined);
  const listener = server.listen(0, '127.0.0.1');
  await once(listener, 'listening');
  return {
    messages,
    environment: {
      BILLONCE_SMTP_URL: `smtp://127.0.0.1:${(listener.address() as AddressInfo).port}`,
      BILLONCE_MAIL_FROM: 'Acme <billing@example.com>',
      BILLONCE_MAIL_REDIRECT: 'demo@example.com',
    },
    close: () => new Promise((resolve) => server.close(resolve)),
  };
}
