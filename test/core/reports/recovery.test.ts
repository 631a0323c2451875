import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { link, plan, remind, reopen, report, skip, start } from '../../../core/index.js';
import { openOutbox, sendWave } from '../../../core/notifications/mail/sender.js';
import { startInstallation } from '../../support/installation.js';
import { startMailbox } from '../../support/mailbox.js';
import { RUN, logger } from '../../support/services.js';
import { EXPIRED, NO_FUNDS, invoice } from './rig.js';

async function reportOf({ folder, environment }, format) {
  const path = join(folder, `report.${format}`);
  await report(RUN, path, { environment });
  const text = await readFile(path, 'utf8');
  return format === 'json' ? JSON.parse(text) : text.replace(/(<[^>]*>\s*)+/g, ' ');
}

async function startWithMail(customers) {
  const mailbox = await startMailbox();
  onTestFinished(mailbox.close);
  const billing = await startInstallation({ customers, env: mailbox.environment });
  const context = billing.workerContext;
  const mailer = await openOutbox(context, logger);
  return {
    ...billing,
    mailbox,
    rows: customers.map(({ id }, index) => invoice(id, `${2 ** index}.00`, `INV-${index}`)),
    async send() {
      while ((await sendWave(context, mailer)).looks > 0);
    },
  };
}

const reachable = (id, paymentMethod) => ({ id, paymentMethod, email: `${id}@example.com` });

test('a report shows what was recovered by retry and by link, and who has no address', async () => {
  const billing = await startWithMail([
    reachable('cus_prompt'),
    reachable('cus_retry', NO_FUNDS),
    reachable('cus_mailed', EXPIRED),
    reachable('cus_cardless', null),
    { id: 'cus_phoned', paymentMethod: EXPIRED },
    { id: 'cus_unasked', paymentMethod: EXPIRED },
    { id: 'cus_unreachable', paymentMethod: EXPIRED },
  ]);
  const { stripe, mailbox, environment } = billing;
  await billing.start(billing.rows, { allowDeclines: true });
  await billing.work();
  await billing.send();
  await stripe.setBehaviour('cus_retry', 'pm_card_visa');
  for (const id of ['cus_mailed', 'cus_cardless'])
    await stripe.followLink(mailbox.to(`${id}@example.com`)[0].link);
  await stripe.followLink((await link(RUN, 'cus_phoned', { environment })).url);
  await stripe.setDefaultPaymentMethod('cus_unasked', 'pm_card_visa');
  await billing.passDays(2);
  expect(await stripe.payments()).toHaveLength(6);

  const { recovered, noAddress, bills } = await reportOf(billing, 'json');
  expect({ recovered, noAddress }).toEqual({
    recovered: {
      retry: { bills: 1, totals: { usd: 200 } },
      link: { bills: 3, totals: { usd: 2800 } },
      other: { bills: 1, totals: { usd: 3200 } },
    },
    noAddress: 1,
  });
  expect(bills.map((row) => row.recovered_by)).toEqual([
    null,
    'retry',
    'link',
    'link',
    'link',
    'other',
    null,
  ]);
  expect(bills.filter((row) => row.no_address)).toMatchObject([{ customer: 'cus_unreachable' }]);
  const page = await reportOf(billing, 'html');
  expect(page).toContain('same method 1 2.00 USD By a new method, after a link 3 28.00 USD');
  expect(page).toMatch(/No e-mail address: 1 customer .* Customer cus_unreachable Change/);
  expect(page).not.toContain(mailbox.messages[0].link);
});

test('customers who are reminded ahead are told once, and pay at the first try', async () => {
  const billing = await startWithMail([
    reachable('cus_good'),
    reachable('cus_expired', { like: EXPIRED, expires: { year: 2020, month: 3 } }),
    reachable('cus_cardless', null),
  ]);
  const { stripe, mailbox, environment } = billing;
  const { id } = await plan(billing.rows, { ...RUN, environment });
  expect(await remind(id, { environment })).toEqual({ queued: 2 });
  await billing.send();
  expect(await remind(id, { environment })).toEqual({ queued: 0 });
  await billing.send();
  expect(mailbox.messages.map(({ to }) => to).sort()).toEqual([
    'cus_cardless@example.com',
    'cus_expired@example.com',
  ]);

  for (const { link } of mailbox.messages) await stripe.followLink(link);
  await start(id, { environment });
  await billing.catchUp();
  await billing.catchUp();
  expect([(await stripe.payments()).length, await stripe.declines()]).toEqual([3, []]);
  await expect(remind(id, { environment })).rejects.toThrow('has been approved');
});

test('the page counts an invoice that was skipped and then reopened once', async () => {
  const billing = await startInstallation({ customers: 2 });
  const { environment } = billing;
  await billing.start([
    invoice('cus_0', '100.00', 'WHOLE'),
    invoice('cus_1', '20.00', 'PART'),
    invoice('cus_1', '3.00', 'WAIVED'),
  ]);
  await skip(RUN, ['cus_0', 'cus_1'], { reason: 'waived', only: 'bill', environment, waitMs: 0 });
  await billing.work();
  await start((await reopen(['WHOLE', 'PART'], { environment })).id, { environment });
  await billing.work();

  expect((await billing.stripe.payments()).map(({ amount }) => amount).sort()).toEqual([
    10000, 2000,
  ]);
  const page = await reportOf(billing, 'html');
  expect(page).toContain('USD 123.00 120.00 0.00 3.00');
  expect(page).toMatch(/Paid 2 \S+ Skipped 1 /);
});
