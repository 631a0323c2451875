import { expect, test } from 'vitest';
import { setAccounts, showAccounts } from '../../core/index.js';
import { DAY_MS } from '../support/clock.js';
import { HOSTILE, checkPage, startRig } from './rig.js';
import { startRun } from './runs-rig.js';

const dayOf = (ms) => new Date(ms).toISOString().slice(0, 10);

test('an operator refreshes the books, and a viewer reads them and downloads every file', async () => {
  const rig = await startRun();
  const { stripe } = rig;
  const from = dayOf(Date.now() - DAY_MS);
  await stripe.configure({
    pricing: { taxBasisPoints: 2000, conversions: { jpy: { to: 'usd', rate: 0.64 } } },
  });
  await stripe.chargeElsewhere({ amountMinor: 19_000, currency: 'jpy' });
  await stripe.chargeElsewhere({ amountMinor: 4000, currency: 'eur' });
  await stripe.addActivity({ amountMinor: -900, category: HOSTILE });
  await stripe.dispute(
    (await stripe.payments()).find(({ amount }) => amount === 12_000).paymentIntent,
  );
  await rig.clock.advance(3 * DAY_MS);
  await stripe.payOutManually(15_000);
  await rig.clock.advance(3 * DAY_MS);
  await stripe.payOutManually(5000);
  const [viewer, operator] = [await rig.as('viewer'), await rig.as('operator')];
  const page = await operator.page();

  await page.goto(`/books?from=${from}&timeZone=UTC`);
  await page.getByText('Stripe has not been read yet').waitFor();
  await page.getByRole('button', { name: 'Refresh from Stripe' }).click();
  await page.getByText('Ties to Stripe’s balance').waitFor();
  await checkPage(page, 'books');
  const chart = await page.getByRole('region', { name: 'From billed to banked · USD' }).innerText();
  expect(chart).toMatch(/^Billed and paid\s+370\.00$/m);
  expect(chart).toMatch(/^Banked\s+150\.00$/m);

  await rig.stopVault();
  const links = await page.locator('a[href^="/books/download"]').all();
  expect(links).toHaveLength(10);
  for (const link of links) {
    const { status, headers } = await viewer.get(await link.getAttribute('href'));
    expect([status, headers['content-disposition']]).toEqual([200, expect.stringContaining(from)]);
  }
  expect((await viewer.get('/books?from=soon')).status).toBe(400);

  await rig.startVault();
  await stripe.misstateBalance(123);
  await operator.submit(await operator.get(`/books?from=${from}`), 'Refresh');
  await expect
    .poll(async () => (await viewer.get(`/books?from=${from}`)).text, { timeout: 30_000 })
    .toContain('1.23 USD more');
  const file = await viewer.get(`/books/download/page?from=${from}`);
  await page.goto('about:blank');
  await page.setContent(file.html);
  await page.getByText('Does not tie to Stripe').waitFor();
  expect(file.text).toContain('Test mode');
  await checkPage(page, 'books-file');
});

test('an approver names the accounts, and an operator may not', async () => {
  const rig = await startRig();
  const [approver, operator] = [await rig.as('approver'), await rig.as('operator')];
  const page = await approver.page();

  await page.goto('/books/accounts/xero');
  await page.getByLabel('(fees)').fill(HOSTILE);
  await page.getByRole('button', { name: 'Save' }).click();
  await page.getByText('Nothing was changed').waitFor();
  await checkPage(page, 'books-accounts');
  await page.getByLabel('(fees)').fill('404');
  await page.getByRole('button', { name: 'Save' }).click();
  await page.getByText('are saved').waitFor();

  const changing = setAccounts('xero', { ...operator.call, accounts: { fees: '405' } });
  await expect(changing).rejects.toMatchObject({ code: 'forbidden' });
  expect((await showAccounts('xero', operator.call)).fees).toBe('404');
});
