import { expect, onTestFinished, test } from 'vitest';
import { mailServerOf, submitMail } from '../../../../core/notifications/mail/smtp.js';
import { readSettings } from '../../../../core/platform/settings.js';
import { REDIRECT, smtpError, startMailbox } from '../../../support/mailbox.js';

const MAIL = { id: 'm1', to: 'ada@example.com', subject: 'Hello', text: 'One\n.\nTwo\n' };

async function start(options) {
  const mailbox = await startMailbox(options);
  onTestFinished(mailbox.close);
  const submit = (mail = {}, { live = true, ...env } = {}) =>
    submitMail(mailServerOf(readSettings({ ...mailbox.environment, ...env })), live, {
      ...MAIL,
      ...mail,
    });
  return { mailbox, submit };
}

test('with a test key, mail goes to the redirect address or nowhere', async () => {
  const { mailbox, submit } = await start();
  expect(await submit()).toEqual({ status: 'sent', detail: null });
  expect((await submit({}, { live: false })).status).toBe('sent');
  expect((await submit({}, { live: false, BILLONCE_MAIL_REDIRECT: '' })).status).toBe('refused');
  expect(mailbox.messages).toMatchObject([
    { recipients: [MAIL.to], text: MAIL.text, messageId: '<m1@example.com>' },
    { recipients: [REDIRECT], to: MAIL.to },
  ]);
});

test('text cannot become a header or a second recipient', async () => {
  const { mailbox, submit } = await start();
  for (const to of ['a@example.com, b@example.com', 'a@example.com\r\nBcc: b@example.com']) {
    expect((await submit({ to })).status).toBe('refused');
  }
  await submit(
    { subject: 'Hi\r\nBcc: b@example.com' },
    { BILLONCE_MAIL_FROM: 'Acme, Inc. <billing@example.com>' },
  );
  expect(mailbox.messages).toMatchObject([{ recipients: [MAIL.to], from: { name: 'Acme, Inc.' } }]);
  expect(mailbox.messages[0].headers.has('bcc')).toBe(false);
});

test.each([
  ['onRecipient', 450, 'Busy', 'deferred'],
  ['onRecipient', 550, '5.1.1 No such user', 'refused'],
  ['onRecipient', 554, '5.7.1 Relay access denied', 'deferred'],
  ['onMessage', 451, 'Busy', 'deferred'],
  ['onMessage', 554, 'Spam', 'refused'],
])('%s answering %i %s is %s', async (hook, code, words, status) => {
  const { mailbox, submit } = await start();
  mailbox[hook] = () => Promise.reject(smtpError(code, words));
  expect(await submit()).toEqual({ status, detail: expect.stringContaining(words) });
});

test('a lost connection is unknown only once the body has left', async () => {
  const { mailbox, submit } = await start();
  mailbox.onMessage = mailbox.hangUp;
  expect((await submit()).status).toBe('unknown');
  mailbox.onRecipient = mailbox.hangUp;
  expect((await submit()).status).toBe('deferred');
});

test('it logs in, and a wrong password costs no message', async () => {
  const { mailbox, submit } = await start({
    authOptional: false,
    onAuth: ({ username, password }, _session, done) =>
      password === 'p@ss/word' ? done(null, { user: username }) : done(smtpError(535, 'No')),
  });
  const as = (login) => ({
    BILLONCE_SMTP_URL: mailbox.environment.BILLONCE_SMTP_URL.replace('//', `//${login}`),
  });
  expect((await submit({}, as('me:wrong@'))).status).toBe('deferred');
  expect((await submit({}, as(''))).status).toBe('deferred');
  expect((await submit({}, as('me:p%40ss%2Fword@'))).status).toBe('sent');
});

test.each([
  [{ BILLONCE_SMTP_URL: 'https://127.0.0.1' }, 'Fix these settings'],
  [{ BILLONCE_SMTP_URL: 'smtp://me:100%@127.0.0.1' }, 'Fix these settings'],
  [{ BILLONCE_MAIL_FROM: 'a@example.com, b@example.com' }, 'Fix these settings'],
  [{ BILLONCE_SMTP_URL: 'smtp://127.0.0.1' }, 'Set BILLONCE_MAIL_FROM'],
])('%o is refused', (environment, words) => {
  expect(() => mailServerOf(readSettings(environment))).toThrow(words);
});
