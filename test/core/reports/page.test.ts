import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { changeRunState } from '../../../core/ledger/runs.js';
import { launchBrowser } from '../../support/browser.js';
import {
  ESCAPES,
  EXPIRED,
  JANUARY,
  NO_FUNDS,
  UNPRINTABLE,
  invoice,
  row,
  rowsOf,
  startLedger,
} from './rig.js';

const RUN = { series: 'monthly', period: JANUARY };

let browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser?.close());

async function openReport(ledger) {
  await ledger.report('--out', 'report.html');
  const path = join(ledger.folder, 'report.html');
  // The page's own policy is switched off, so that only its escaping is on trial.
  const page = await browser.newPage({ bypassCSP: true });
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(path).href);
  const text = async (name) =>
    (await page.getByRole('region', { name }).innerText()).replace(/\s+/g, ' ');
  return { page, text, requests, bytes: (await stat(path)).size };
}

test('finance sees what was collected, what changed, what is left and who decided', async () => {
  const ledger = await startLedger([
    ...['a', 'b', 'yen'].map((name) => ({ id: `cus_${name}` })),
    { id: 'cus_short', paymentMethod: NO_FUNDS },
    { id: 'cus_expired', paymentMethod: EXPIRED },
  ]);
  await ledger.run([row('cus_a', '800.00'), row('cus_b', '200.00')], { period: '2023-12' });
  const plan = await ledger.run([
    row('cus_a', '900.00'),
    row('cus_b', '100.00'),
    row('cus_yen', '5500', { currency: 'jpy' }),
    invoice('cus_short', '150.00', 'INV-4'),
    invoice('cus_expired', '100.00', 'INV-5'),
  ]);
  await ledger.query(`UPDATE billonce.bills SET refunded_minor = 2500 WHERE amount_minor = 90000`);
  await changeRunState(ledger.database, RUN, 'pause', { actor: 'operator', reason: 'checking' });

  const { page, text } = await openReport(ledger);

  expect(await text('Collected in USD')).toContain(
    '1,000.00 80% of 1,250.00 planned; 25.00 since refunded',
  );
  expect(await text('Amounts')).toContain(
    'USD 1,250.00 1,000.00 250.00 0.00 25.00 0.00 JPY 5,500 5,500 0 0 0 0',
  );
  expect(await text('Outcomes')).toContain(
    'Paid 3 60% Being retried 1 20% Needs the customer 1 20%',
  );
  expect(await text('Decline reasons')).toMatch(/expired card 1 50% insufficient funds 1 50%/i);
  expect(await text('Change from last period')).toContain('USD owed 1,000.00 1,250.00 +25.0%');
  expect(await text('Exceptions to work')).toContain(
    'cus_short INV-4 150.00 USD insufficient_funds',
  );
  expect(await text('Reconciliation')).toContain('not yet been compared');
  expect(await text('Who did what')).toMatch(`approver approved plan ${plan.id}`);
  expect(await text('Who did what')).toContain('operator paused the run checking');
  const heightOf = async (line) =>
    page.locator(`path.${line}`).evaluate((path) => path.getBBox().height);
  expect((await heightOf('line0')) / (await heightOf('line1'))).toBeCloseTo(0.8);

  await page.setViewportSize({ width: 380, height: 800 });
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(380);
  expect((await page.pdf()).toString('latin1').match(/\/Type \/Page\b/g).length).toBeLessThan(4);
});

test('the verdict is given, and is not trusted past a later payment', async () => {
  const ledger = await startLedger(2);
  await ledger.start(rowsOf(2, '10.00'));
  const badge = async () => (await openReport(ledger)).page.locator('.badge').last().innerText();
  await ledger.collect(1);
  expect((await ledger.cli(['reconcile', JANUARY])).exitCode).toBe(0);
  expect(await badge()).toBe('Agrees with Stripe');

  await ledger.collect();
  await ledger.query(`UPDATE billonce.bills SET paid_at = now()`);
  expect(await badge()).toBe('Payments since reconciling');

  await ledger.query('UPDATE billonce.reconciliations SET remaining = 2');
  expect(await badge()).toBe('2 differences from Stripe');
});

test("users' text stays text, and the page loads nothing else", async () => {
  const markup = `</td></style><img src=x onerror="document.title='ran'"><script>document.title='ran'</script>`;
  const ledger = await startLedger([{ id: 'cus_a', name: markup, paymentMethod: EXPIRED }]);
  await ledger.run([invoice(markup, '10.00', markup)]);
  await changeRunState(ledger.database, RUN, 'pause', { actor: markup, reason: markup + ESCAPES });
  await ledger.query('UPDATE billonce.attempts SET reason = $1', markup + ESCAPES);
  await ledger.query('UPDATE billonce.plans SET source = $1', markup);

  const { page, text, requests } = await openReport(ledger);

  expect(await text('Exceptions to work')).toContain(`${markup} (cus_a) ${markup}`);
  expect(await page.locator('script, img, link, a, iframe').count()).toBe(0);
  expect(await page.title()).toBe('January 2024 billing (monthly)');
  expect(requests).toEqual([page.url()]);
  expect(await ledger.report('--format', 'html')).not.toMatch(UNPRINTABLE);
});

test('the page stays small however many bills there are', async () => {
  const ledger = await startLedger(1);
  await ledger.run(rowsOf(1, '10.00'));
  await ledger.query(
    `INSERT INTO billonce.bills (key, run_id, customer, plan_id, amount_minor, currency, details,
       status, reason, payment_intent, paid_at)
     SELECT n, 1, 'cus_' || n, '', 1000 + n, 'usd', '{}', status, to_jsonb('reason ' || n),
       CASE status WHEN 'paid' THEN 'pi_' || n END,
       CASE status WHEN 'paid' THEN now() - n * interval '1 minute' END
     FROM generate_series(1, 10000) AS n, LATERAL (SELECT ('{paid,failed}'::text[])[1 + n % 2]) AS _ (status)`,
  );
  await ledger.query(
    `INSERT INTO billonce.attempts (bill_key, number, outcome, reason)
     SELECT key, 1, 'declined', reason #>> '{}' FROM billonce.bills WHERE status = 'failed'`,
  );

  const { text, bytes } = await openReport(ledger);

  expect(bytes).toBeLessThan(30_000);
  expect(await text('Exceptions to work')).toMatch(/5,000 bills.*Reason cus_9999 .*the 10 largest/);
  expect(await text('Decline reasons')).toMatch(/all others 4,993/i);
});

test('the page and `status` name the same bills as needing attention', async () => {
  const ledger = await startLedger(4);
  await ledger.start(rowsOf(4, '10.00'));
  const set = (customer, assignments) =>
    ledger.query(
      `UPDATE billonce.bills SET version = version + 1, ${assignments} WHERE customer = $1`,
      customer,
    );
  await set('cus_0', `status = 'paid', due_at = NULL, payment_intent = 'pi_0'`);
  await set('cus_0', `status = 'disputed', reason = '"fraudulent"'`);
  await set('cus_1', `reason = '"Stripe did not answer"'`);

  const { text } = await openReport(ledger);
  const { exceptions } = JSON.parse((await ledger.cli(['status', JANUARY, '--json'])).stdout);

  expect(exceptions.map(({ customer }) => customer)).toEqual(['cus_1', 'cus_0']);
  expect((await text('Exceptions to work')).match(/cus_\d/g)).toEqual(['cus_1', 'cus_0']);
  expect(await text('Exceptions to work')).toContain('Not yet tried: 1 bill');
});
