import { expect, onTestFinished, test } from 'vitest';
import { previewRefund, refund, retry } from '../../core/index.js';
import { startMailbox } from '../support/mailbox.js';
import { RUN } from '../support/services.js';
import { HOSTILE, checkPage } from './rig.js';
import { startRun } from './runs-rig.js';

test('one box finds a customer, and their history reads as support would tell it', async () => {
  const mailbox = await startMailbox();
  onTestFinished(mailbox.close);
  const rig = await startRun({ env: mailbox.environment });
  const { environment } = rig;
  const preview = await previewRefund(RUN, ['INV-1'], { environment, amount: '20' });
  await refund(preview, { environment, reason: HOSTILE });
  await rig.work();

  const operator = await rig.as('operator');
  const search = (text) => operator.get(`/search?${new URLSearchParams({ q: text })}`);
  const { paymentIntent, charge } = await rig.bill('cus_alder');
  const [{ id: refundId }] = await rig.stripe.refunds();
  for (const text of [
    ' bak',
    'Accounts@alder.example',
    'INV-1',
    'cus_alder',
    paymentIntent,
    charge,
    refundId,
  ]) {
    expect((await search(text)).location, text).toMatch(/^\/customers\/cus_alder/);
  }
  expect((await search('dental')).text).toMatch(/Birch Dental.*Cedar Dental/);
  expect((await (await search('INV-3')).follow()).text).not.toContain('INV-2');

  // A declined charge that a later try has replaced is in no index.
  const declined = (
    await rig.query(`SELECT charge FROM billonce.bills WHERE customer = 'cus_birch'`)
  )[0].charge;
  await retry(RUN, ['cus_birch'], { environment, waitMs: 0 });
  await rig.work();
  const nothing = await search(declined);
  expect(nothing.text).toContain('Nobody was found');
  expect((await operator.submit(nothing, 'Search further')).location).toContain('cus_birch');

  const paid = (await operator.get('/customers/cus_alder')).text;
  expect(paid).toMatch(
    /Billed 120.00 USD.*Approved by checker.* Paid 120.00 USD.*Refunded 20.00 USD/,
  );
  expect(paid).not.toMatch(/pending|unknown|charge was sent/i);
  expect((await operator.get('/customers/cus_cedar')).text).toMatch(
    /Declined: the card has expired.*E-mailed the customer that a new payment method is needed/,
  );

  const page = await operator.page();
  for (const [name, path] of Object.entries({
    search: '/search?q=accounts',
    'search-empty': `/search?q=${encodeURIComponent(`${HOSTILE} nobody`)}`,
    'customer-declined': '/customers/cus_birch',
    'customer-hostile': '/customers/cus_hostile',
    customer: '/customers/cus_alder',
  })) {
    await page.goto(path);
    await checkPage(page, name);
  }
  await page.getByRole('button', { name: 'Refund' }).click();
  await page.getByText('A refund cannot be undone').waitFor();
  await checkPage(page, 'refund');
});
