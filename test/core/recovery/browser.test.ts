import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { link } from '../../../core/index.js';
import { launchBrowser } from '../../support/browser.js';
import { directStripe } from '../../support/direct-stripe.js';
import { RUN } from '../../support/services.js';
import { AUTHENTICATE, row, startCollection } from '../collection/rig.js';

// The example imports the package by its name, which would load the last build.
vi.mock('billonce', () => import('../../../core/index.js'));

let browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser.close());

test('a day later, a customer recovers the link, saves a card and is charged once', async () => {
  const rig = await startCollection({ cus_a: 'pm_card_authenticationRequiredOnSetup' });
  await directStripe(rig).customers.update('cus_a', { email: 'a@example.com' });
  await rig.begin();
  const { url } = await link(RUN, 'cus_a', { environment: rig.environment });
  await rig.passDays(1);
  const page = await browser.newPage();
  async function submit(label, text) {
    await page.getByLabel(label).fill(text);
    await page.getByRole('button').click();
  }

  await page.goto(url);
  await submit('E-mail', 'other@example.com');
  await page.getByText('not the e-mail address').waitFor();
  await submit('E-mail', 'a@example.com');
  await submit('Card number', '4000 0000 0000 0002');
  await page.getByText('declined').waitFor();
  // The same card, which is authenticated as it is saved.
  await submit('Card number', '4000 0025 0000 3155');
  await page.getByText('is saved').waitFor();
  await rig.catchUp();

  await rig.expectCharged([row('cus_a')]);
  expect(await rig.stripe.paymentIntents()).toHaveLength(1);
});

test('on the example page, a customer authenticates one bill and cannot pay a skipped one', async () => {
  const rig = await startCollection({ cus_a: AUTHENTICATE });
  const owed = row('cus_a', 1000, { reference: '<b>INV-1</b>' });
  await rig.begin([owed, row('cus_a', 2000, { reference: 'INV-2', currency: 'eur' })]);
  const settings = {
    ...rig.workerEnvironment,
    STRIPE_PUBLISHABLE_KEY: 'pk_test_example',
    STRIPE_JS_URL: `${rig.stripeUrl}/stripe.js`,
  };
  for (const [name, value] of Object.entries(settings)) vi.stubEnv(name, value);
  const { argv } = process;
  process.argv = ['node', 'authenticate.js', 'cus_a'];
  onTestFinished(() => void ((process.argv = argv), vi.unstubAllEnvs()));
  const { server, url } = await import('../../../examples/authenticate.js');
  onTestFinished(() => void server.close());
  const page = await browser.newPage();
  page.on('dialog', (challenge) => challenge.accept());

  expect((await fetch(new URL('/cus_a/payments', url))).status).toBe(403);
  await page.goto(url);
  await page.getByText('Pay 20.00 EUR for INV-2').waitFor();
  await rig.skip('INV-2');
  await page.getByText('Pay 20.00 EUR for INV-2').click();
  await page.getByText('Pay 20.00 EUR for INV-2').waitFor({ state: 'detached' });
  await page.getByText('Pay 10.00 USD for <b>INV-1</b>').click();
  await page.getByText('Nothing needs confirming').waitFor();

  await rig.expectCharged([owed]);
  expect((await rig.status()).counts.paid).toBe(1);
});
