import { expect, onTestFinished, test } from 'vitest';
import { Examination } from '../../../../core/doctor/examination.js';
import { examineMail } from '../../../../core/doctor/mail.js';
import { discard, retry, show, skip } from '../../../../core/index.js';
import { queueAdvanceNotices } from '../../../../core/notifications/mail/queue.js';
import { sendIfDue } from '../../../../core/notifications/mail/send.js';
import { openOutbox, sendWave } from '../../../../core/notifications/mail/sender.js';
import { startInstallation } from '../../../support/installation.js';
import { REDIRECT, smtpError, startMailbox } from '../../../support/mailbox.js';
import { RUN, logger } from '../../../support/services.js';
import { AUTHENTICATE, GOOD, HARD, SOFT } from '../../collection/rig.js';

const HOUR_MS = 3_600_000;
const OTHER_RUN = { ...RUN, series: 'extra' };
const MAKE_LINK = 'billing_portal.sessions.create';

const row = (customer, more = {}) => ({
  customer,
  amount_minor: '123456',
  currency: 'usd',
  reference: `INV-${customer}`,
  ...more,
});

/** Each customer is given as their method, or as a seed. */
async function start(given, { env, isOn = true } = {}) {
  const mailbox = await startMailbox();
  onTestFinished(mailbox.close);
  const customers = Object.entries(given).map(([id, seed]) => ({
    id,
    email: `${id}@example.com`,
    ...(seed?.constructor === Object ? seed : { paymentMethod: seed }),
  }));
  const rig = await startInstallation({ customers, env: { ...mailbox.environment, ...env } });
  const { workerContext: context, environment } = rig;
  const mail = {
    ...rig,
    mailbox,
    rows: customers.map(({ id }) => row(id)),
    options: { environment },
    turnOn: async () => (mail.mailer = await openOutbox(context, logger)),
    async run(rows = mail.rows, name = RUN) {
      await rig.start(rows, { ...name, allowDeclines: true });
      await rig.work();
    },
    async send() {
      while ((await sendWave(context, mail.mailer)).looks > 0);
    },
    async pass(hours, times = 1) {
      for (let count = 0; count < times; count++) {
        await rig.clock.advance(hours * HOUR_MS);
        await rig.catchUp();
        await mail.send();
      }
    },
    to: (customer) => mailbox.to(`${customer}@example.com`),
    told: () => mailbox.messages.map(({ to }) => to.split('@')[0]).sort(),
    shown: async (customer) =>
      (await show(customer, { environment })).items[0].timeline.filter((e) => e.kind === 'message'),
    async doctor() {
      const exam = new Examination();
      await examineMail(exam, context.settings, Promise.resolve(rig.database));
      return exam.findings.filter(({ name }) => name.startsWith('mail'));
    },
  };
  if (isOn) await mail.turnOn();
  return mail;
}

test('each decline is told once, then the end of the window, and a saved card pays once', async () => {
  const mail = await start({
    cus_good: GOOD,
    cus_soft: { paymentMethod: SOFT, preferredLocales: ['not a locale', 'de'] },
    cus_stolen: { paymentMethod: HARD, name: 'A\r\nBcc: b@example.com {{ link }}' },
    cus_none: null,
    cus_mute: { paymentMethod: HARD, email: undefined },
  });
  await mail.run();
  await mail.send();
  expect(mail.told()).toEqual(['cus_none', 'cus_soft', 'cus_stolen']);
  const nextTry = new Date((await mail.bill('cus_soft')).dueAtMs);
  const [soft] = mail.to('cus_soft');
  expect(soft.recipients).toEqual([REDIRECT]);
  expect(soft.text).toMatch(/INV-cus_soft: 1\.234,56\s\$/);
  expect(soft.text).toContain(
    nextTry.toLocaleDateString('de', { dateStyle: 'long', timeZone: 'UTC' }),
  );
  const [stolen] = mail.to('cus_stolen');
  expect(stolen.text).toContain('Hello A Bcc: b@example.com {{ link }},\n');
  expect(stolen.text.replaceAll('cus_stolen', '')).not.toMatch(/stolen|lost/i);
  expect(await mail.shown('cus_mute')).toMatchObject([{ status: 'no_address' }]);

  await mail.run();
  await retry(RUN, ['cus_stolen', 'cus_none'], mail.options);
  await mail.pass(1);
  expect(mail.told()).toHaveLength(3);

  await mail.stripe.followLink(mail.to('cus_none')[0].link);
  for (const days of [1, 3, 5, 7, 2, 1, 3]) await mail.pass(24 * days + 1);
  await mail.expectCharged([row('cus_good'), row('cus_none')]);
  const templates = async (id) => (await mail.shown(id)).map(({ template }) => template);
  expect(await templates('cus_none')).toEqual(['needs_method']);
  expect(await templates('cus_stolen')).toEqual(['needs_method', 'final_notice']);
  expect(await templates('cus_soft')).toEqual([
    ...Array(4).fill('declined'),
    'needs_method',
    'final_notice',
  ]);
  expect(mail.told()).toHaveLength(9);
  expect(await mail.query('SELECT * FROM billonce.mail_queue')).toEqual([]);
  expect(JSON.stringify(await mail.query('SELECT * FROM billonce.messages'))).not.toContain('http');
});

test('nobody hears of a bill that was since paid, skipped, held or stopped', async () => {
  const ids = [
    'cus_paid',
    'cus_new_card',
    'cus_skipped',
    'cus_held',
    'cus_closing',
    'cus_open',
    'cus_cancelled',
  ];
  const mail = await start(Object.fromEntries(ids.map((id) => [id, HARD])));
  await mail.run(mail.rows.slice(0, -1));
  await mail.run(mail.rows.slice(-1), OTHER_RUN);
  await mail.command('cancel', OTHER_RUN);
  await skip(RUN, ['cus_skipped'], { ...mail.options, reason: 'paid by cheque' });
  await mail.query(
    `UPDATE billonce.bills SET status = 'held', due_at = 'infinity', version = version + 1
     WHERE customer = 'cus_held'`,
  );
  // A skip whose cancel Stripe has yet to answer.
  await mail.query(
    `UPDATE billonce.bills SET closing = '{"status": "skipped", "reason": null}', faults = 1
     WHERE customer = 'cus_closing'`,
  );
  // The ledger hears of neither of these two.
  await mail.stripe.payAsCustomer((await mail.bill('cus_paid')).paymentIntent);
  await mail.stripe.setDefaultPaymentMethod('cus_new_card', GOOD);

  await mail.command('pause');
  await mail.send();
  expect(mail.told()).toEqual([]);
  await mail.command('resume');
  await mail.drive();
  await mail.clock.advance(HOUR_MS);
  await mail.send();
  expect(mail.told()).toEqual(['cus_open']);
});

test('a skip while the link is being made stops the message', async () => {
  const mail = await start({ cus_a: HARD });
  await mail.run();
  await mail.stripe.addFault({ kind: 'hold', operation: MAKE_LINK });
  const sending = mail.send();
  await mail.held();
  await skip(RUN, ['cus_a'], { ...mail.options, reason: 'waived' });
  await mail.stripe.clearFaults();
  await sending;
  expect(mail.told()).toEqual([]);
});

test('one message covers all open bills, however many workers send it, with a link only if it helps', async () => {
  const mail = await start({ cus_a: HARD, cus_named: GOOD });
  const payment_method = await mail.stripe.attachPaymentMethod('cus_named', HARD);
  await mail.run([row('cus_a'), row('cus_named', { payment_method })]);
  await mail.start([row('cus_a', { reference: 'INV-2', currency: 'eur' })], OTHER_RUN);
  await mail.send();
  expect(mail.told()).toEqual(['cus_named']);
  expect(mail.to('cus_named')[0].link).toBeUndefined();

  await mail.work();
  const entry = { customer: 'cus_a', planId: '' };
  await Promise.all([1, 2, 3].map(() => sendIfDue(mail.workerContext, mail.mailer, entry)));
  await mail.pass(1);
  expect(mail.to('cus_a').map(({ text }) => text)).toEqual([
    expect.stringMatching(/INV-cus_a: \$1,234.56[^]*INV-2: €1,234.56[^]*everything/),
  ]);
});

test('only a message that certainly did not go is sent again', async () => {
  const mail = await start({ cus_busy: HARD, cus_gone: HARD, cus_lost: HARD, cus_killed: HARD });
  const { mailbox } = mail;
  const tries = [];
  const failWith = async (customer, fail) => {
    mailbox.onMessage = (message) => (tries.push(message), fail(message));
    await sendIfDue(mail.workerContext, mail.mailer, { customer, planId: '' }).catch(() => {});
  };
  await mail.run();
  await failWith('cus_busy', () => Promise.reject(smtpError(451)));
  await failWith('cus_gone', ({ link }) => Promise.reject(smtpError(554, `Spam: ${link}`)));
  await failWith('cus_lost', () => (mailbox.hangUp(), Promise.reject(smtpError(451))));
  // A worker that is killed here never records the answer.
  await new Promise((resolve) => void failWith('cus_killed', () => new Promise(() => resolve())));

  mailbox.onMessage = () => undefined;
  await mail.pass(1, 2);
  expect(mailbox.messages.map(({ messageId }) => messageId)).toEqual([tries[0].messageId]);
  const [gone] = await mail.shown('cus_gone');
  expect(gone.status).toBe('refused');
  expect(gone.detail).not.toContain(tries[1].link.slice(-12));
  expect((await mail.cli(['show', 'cus_lost'])).stdout).toContain('may or may not have been sent');
  expect(await mail.doctor()).toMatchObject([
    { status: 'ok' },
    { status: 'warning', detail: expect.stringContaining('cus_killed, cus_lost') },
  ]);
});

test('turning mail on sends no backlog, and a run stops at its cap', async () => {
  const mail = await start(
    { cus_old: HARD, cus_a: HARD, cus_b: HARD, cus_c: HARD },
    { isOn: false, env: { BILLONCE_MAIL_RUN_CAP: '2' } },
  );
  await mail.run(mail.rows.slice(0, 1));
  expect((await mail.doctor())[1].status).toBe('failed');
  await mail.turnOn();
  await mail.run(mail.rows.slice(1), OTHER_RUN);
  await mail.pass(1, 2);
  expect(mail.told()).toHaveLength(2);
  expect((await mail.doctor())[1].detail).toContain('BILLONCE_MAIL_RUN_CAP');

  await mail.mailbox.close();
  expect((await mail.doctor())[0].status).toBe('failed');
  expect(mail.to('cus_old')).toEqual([]);
});

test('a customer gets three messages a day and six a bill, and one round of the link to authenticate', async () => {
  const mail = await start({ cus_cards: HARD, cus_bank: AUTHENTICATE });
  await mail.run();
  await mail.send();
  const tryCards = async (count, hours) => {
    for (let card = 0; card < count; card++) {
      await mail.stripe.setDefaultPaymentMethod('cus_cards', SOFT);
      await mail.stripe.setDefaultPaymentMethod('cus_bank', AUTHENTICATE);
      await mail.pass(hours);
    }
  };
  await tryCards(4, 1);
  expect(mail.to('cus_cards')).toHaveLength(3);
  await tryCards(5, 25);
  expect(mail.to('cus_cards')).toHaveLength(6);
  expect(mail.to('cus_bank').map(({ link }) => link)).toEqual([expect.any(String), undefined]);
});

test('customers are told ahead once a period, unless that is no longer true', async () => {
  const expired = { paymentMethod: { expires: { month: 1, year: 2020 } } };
  const mail = await start(
    { cus_good: GOOD, cus_expired: expired, cus_renewed: expired, cus_none: null, cus_saved: null },
    { isOn: false },
  );
  const tell = async () => {
    const { id } = await mail.plan(mail.rows);
    return { id, queued: await queueAdvanceNotices(mail.database, id) };
  };
  await expect(tell()).rejects.toThrow('E-mail is off');
  await mail.turnOn();
  await discard((await tell()).id, mail.options);
  await mail.send();
  expect(mail.told()).toEqual([]);

  expect((await tell()).queued).toBe(4);
  await mail.stripe.setDefaultPaymentMethod('cus_renewed', GOOD);
  await mail.stripe.setDefaultPaymentMethod('cus_saved', GOOD);
  await mail.send();
  expect(mail.told()).toEqual(['cus_expired', 'cus_none']);
  expect(mail.to('cus_expired')[0].subject).toContain('has expired');
  expect(mail.to('cus_expired')[0].text).toContain('at once');
  expect((await tell()).queued).toBe(0);
  await mail.run();
  expect(await mail.shown('cus_expired')).toMatchObject([{ template: 'expired_card' }]);
});

test('the daily cap never costs the final notice, and a new address is found', async () => {
  const mail = await start({
    cus_cards: HARD,
    cus_mute: { paymentMethod: HARD, email: undefined },
  });
  await mail.run();
  await mail.send();
  await mail.stripe.setEmail('cus_mute', 'cus_mute@example.com');
  await mail.pass(25);
  expect(mail.to('cus_mute')).toHaveLength(1);

  await mail.pass(18 * 24 - 25 - 4);
  for (let card = 0; card < 3; card++) {
    await mail.stripe.setDefaultPaymentMethod('cus_cards', HARD);
    await mail.pass(1);
  }
  await mail.pass(2);
  expect((await mail.shown('cus_cards')).map(({ template }) => template).slice(1)).toEqual([
    ...Array(3).fill('needs_method'),
    'final_notice',
  ]);
});
