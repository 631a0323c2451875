import { expect, test } from 'vitest';
import { fileRequest } from '../../core/approvals/requests.js';
import { previousPeriod } from '../../core/domain/period.js';
import { plan, setRule, start } from '../../core/index.js';
import { inTransaction } from '../../core/platform/database.js';
import { DAY_MS } from '../support/clock.js';
import { RUN } from '../support/services.js';
import { HOSTILE, checkPage, startRig } from './rig.js';

const CUSTOMERS = [
  { id: 'cus_alder', name: 'Alder Bakery' },
  { id: 'cus_birch', name: 'Birch Dental' },
  { id: 'cus_cedar', name: 'Cedar Logistics' },
  { id: 'cus_hostile', name: HOSTILE, paymentMethod: null },
];

const LAST_PERIOD = [
  { customer: 'cus_alder', amount_minor: 11_000, currency: 'usd', reference: 'INV-01' },
  { customer: 'cus_cedar', amount_minor: 4_000, currency: 'usd', reference: 'INV-02' },
];

const CELL = `"${HOSTILE.slice(0, -1).replaceAll('"', '""')}"`;
const fileOf = (alder) => `customer,invoice,amount,${CELL}
cus_alder,INV-11,${alder},
cus_birch,INV-12,45.00,
cus_cedar,INV-13,9000.00,
cus_hostile,${CELL},19.00,
cus_gone,INV-15,7.00,
`;

async function atBrowser(user, options) {
  const page = await user.page(options);
  const button = (name) => page.getByRole('button', { name }).first();
  return {
    page,
    button,
    press: (name) => button(name).click(),
    follow: (name) => page.getByRole('link', { name }).first().click(),
    async sees(text, screen) {
      await page.getByText(text).first().waitFor();
      if (screen) await checkPage(page, screen);
    },
    async choose(text) {
      const file = {
        name: `${HOSTILE.replace('/', '')}.csv`,
        mimeType: 'text/csv',
        buffer: Buffer.from(text),
      };
      await page.getByLabel('File of invoices').setInputFiles(file);
      await page.getByLabel('Period', { exact: true }).fill(RUN.period);
    },
  };
}

test('two people do a month-end in their browsers, and each debt is paid once', async () => {
  const at = `${previousPeriod(RUN.period)}-02T09:00:00Z`;
  const rig = await startRig({ customers: CUSTOMERS, at });
  const { environment, work, stripe } = rig;
  const paid = async () =>
    (await stripe.payments()).map(({ amount }) => amount).sort((a, b) => a - b);
  const last = await plan(LAST_PERIOD, { period: previousPeriod(RUN.period), environment });
  await start(last.id, { environment });
  await work();
  await rig.clock.advance(31 * DAY_MS);
  const ana = await atBrowser(await rig.as('operator', 'ana@example.com'));
  const ben = await atBrowser(await rig.as('approver', 'ben@example.com'));
  await setRule({ ...rig.asOwner, twoPeople: true });

  await ana.page.goto('/');
  await ana.sees('Nothing is waiting', 'approvals-empty');
  await ana.follow('New plan');
  await ana.sees('File of invoices', 'plan-new');
  await ana.choose(fileOf('210.00'));
  await ana.press('Make the plan');
  await ana.sees('Some questions', 'plan-questions');
  await ana.page.getByLabel('Currency code').fill('usd');
  await ana.press('Make the plan');
  await ana.sees('cannot be planned yet', 'plan-refused');
  await ana.page.getByLabel('Allow a total far above').check();
  await inTransaction(rig.database, async (transaction) => {
    await transaction.query('LOCK billonce.plan_summaries');
    await ana.press('Try again');
    await ana.sees('It goes on if you leave', 'plan-waiting');
  });
  await ana.sees('Only an approver may approve it');

  await ben.page.goto('/');
  await ben.follow('(monthly)');
  await ben.follow('Reject');
  await ben.sees('never be approved', 'plan-reject');
  await ben.page.getByLabel('Why').fill(`Alder owes 120. ${HOSTILE}`);
  await ben.press('Reject the plan');
  await ben.sees('Rejected by ben@example.com');

  await ana.page.goto('/plans/new');
  await ana.choose(fileOf('120.00'));
  await ana.page.getByText('Lift a safety check').click();
  await ana.page.getByLabel('Allow a total far above').check();
  await ana.press('Make the plan');
  // The rejected plan took its answers with it.
  await ana.page.getByLabel('Currency code').fill('usd');
  await ana.press('Make the plan');
  await ana.sees('the currency is USD');
  await ana.follow('Show all lines');
  await ana.sees('INV-15', 'plan-lines');
  await ana.page.goto(new URL('bills/no_method', ana.page.url()).href);
  await ana.sees('once the customer saves one', 'plan-bills');

  await ben.page.goto('/plans');
  await ben.sees('Rejected', 'plans');
  await ben.follow('(monthly)');
  await ben.sees('Far above the customer’s last bill', 'plan');
  await ben.follow('Approve');
  await ben.sees('Charging starts at once', 'plan-approve');
  await work();
  expect(await paid()).toEqual([4_000, 11_000]);
  await ben.button('Approve and charge 184.00 USD').dblclick();
  await ben.sees('The plan is approved');
  await work();
  expect(await paid()).toEqual([4_000, 4_500, 11_000, 12_000]);

  await ana.page.goto(`${ben.page.url()}/bills`);
  await ana.page.getByLabel('Choose Cedar Logistics').check();
  await ana.press('Release…');
  await ana.page.locator('[name=reason]').fill(`A new annual contract ${HOSTILE}`);
  await ana.press('Ask to charge 9,000.00 USD');
  await ana.sees('Only an approver may approve it');
  await ana.page.goto('/customers/cus_birch');
  await ana.press('Refund…');
  await ana.page.locator('[name=reason]').fill('Billed after they left');
  await ana.sees('No later file charges', 'refund');
  await ana.press('Ask to refund');
  await ana.follow('Withdraw');
  await ana.sees('No money moves', 'request-withdraw');

  await ben.page.goto('/');
  await ben.sees('Release in', 'approvals');
  await ben.follow('Release in');
  await ben.sees('Cedar Logistics', 'request-release');
  await ben.button('Approve and charge 9,000.00 USD').dblclick();
  await ben.sees('Approved by ben@example.com');
  await ben.page.goto('/');
  await ben.follow('Refund in');
  await ben.sees('Birch Dental', 'request-refund');
  await ben.press('Approve and refund 45.00 USD');
  await ben.sees('Approved by ben@example.com');
  await work();
  expect(await paid()).toEqual([4_000, 4_500, 11_000, 12_000, 900_000]);
  expect((await stripe.refunds()).map(({ amount }) => amount)).toEqual([4_500]);

  const preview = {
    series: 'usage',
    timing: { day: 1, hour: 6, minute: 0, timeZone: 'UTC', bills: 'arrears' },
    source: { kind: 'sql', query: `SELECT * FROM invoices -- ${HOSTILE}` },
    ceiling: { usd: 2_500_000 },
  };
  await inTransaction(rig.database, (transaction) =>
    fileRequest(transaction, { kind: 'ceiling', preview }, { actor: 'ana@example.com' }),
  );
  await ben.page.goto('/requests');
  await ben.sees('Ceiling for', 'requests');
  await ben.follow('Ceiling for');
  await ben.sees('Approve and allow 25,000.00 USD', 'request-ceiling');
}, 180_000);
