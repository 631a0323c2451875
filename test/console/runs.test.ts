import { expect, test } from 'vitest';
import { approveRequest, listRunBills, skip } from '../../core/index.js';
import { inTransaction } from '../../core/platform/database.js';
import { RUN } from '../support/services.js';
import { HOSTILE, checkPage, startRig } from './rig.js';
import { RUN_PATH, startRun } from './runs-rig.js';

const BILLS = `${RUN_PATH}/bills`;

test('exceptions are listed by name and in plain words, and a viewer is offered no act', async () => {
  const rig = await startRun();
  const viewer = await rig.as('viewer');
  expect((await viewer.get('/runs')).text).toContain('2 of 7');
  expect((await viewer.get(RUN_PATH)).text).toContain('2 of 7 bills collected');
  const { text } = await viewer.get(BILLS);
  expect(text).toMatch(/Birch Dental\S+ INV-2 45.00 USD Being retried ?There was not enough money/);
  expect(text).toContain('The card has expired: a new payment method is needed');
  expect(text).not.toMatch(/Alder|insufficient_funds|Skip…/);
  expect((await viewer.get(`${BILLS}?show=retrying`)).text).not.toContain('Cedar');
  expect((await viewer.get(`${RUN_PATH}/report/csv?status=paid`)).html).toMatch(
    /INV-1.*\s+INV-5.*\s*$/,
  );
  expect((await viewer.get(`${RUN_PATH}/report/html`)).html).toContain('Cedar Dental (cus_cedar)');
  expect((await viewer.get(`${BILLS}?after=x`)).status).toBe(400);
  expect(await viewer.get('/runs/monthly/2020-01')).toMatchObject({
    status: 404,
    text: expect.stringContaining('There is no such run'),
  });

  const options = { ...viewer.call, exceptions: ['retrying', 'held'], limit: 2 };
  const first = await listRunBills(RUN, options);
  const second = await listRunBills(RUN, { ...options, after: first.next });
  const listed = [...first.items, ...second.items].map(({ amountMinor }) => amountMinor);
  expect([listed.sort(), second.next]).toEqual([[3_000, 4_500, 700], null]);
});

test('skip and retry touch only the bills that were ticked, and a paused run charges nothing', async () => {
  const rig = await startRun();
  const operator = await rig.as('operator');
  const list = await operator.get(BILLS);
  const bill = [await rig.keyOf('INV-3'), await rig.keyOf('INV-7')];
  const skipping = await operator.submit(list, 'Skip', { bill });
  expect((await operator.submit(skipping, 'Skip')).status).toBe(400);
  await operator.submit(skipping, 'Skip 30.00 EUR + 7.00 USD', { reason: 'paid by cheque' });
  await rig.work();

  await operator.submit(await operator.get(`${RUN_PATH}/command/pause`), 'Pause the run');
  await rig.stripe.setDefaultPaymentMethod('cus_birch', 'pm_card_visa');
  const retrying = await operator.submit(list, 'Retry all');
  expect(retrying.text).toContain('The run is paused');
  await operator.submit(retrying, 'Retry 152.00 USD');
  await rig.work();
  expect(await rig.paid()).toEqual([12_000, 25_000]);

  await operator.submit(await operator.get(`${RUN_PATH}/command/resume`), 'Resume the run');
  await rig.work();
  expect(await rig.paid()).toEqual([4_500, 12_000, 25_000]);

  await operator.submit(await operator.get(`${RUN_PATH}/command/revoke`), 'Revoke the run');
  expect((await operator.get(RUN_PATH)).text).toContain('The run is revoked');
});

test('an act whose money has changed is shown again, and a release by an operator waits', async () => {
  const rig = await startRun({ held: ['cus_alder', 'cus_elm'] });
  const [operator, approver] = [await rig.as('operator'), await rig.as('approver')];
  const shown = await operator.submit(await operator.get(BILLS), 'Release all');
  await skip(RUN, ['INV-1'], { ...operator.call, reason: 'waived', waitMs: 0 });
  const again = await operator.submit(shown, 'Ask to charge 370.00 USD');
  expect(again).toMatchObject({ status: 409, text: expect.stringContaining('have changed') });

  const { location } = await operator.submit(again, 'Ask to charge 250.00 USD');
  await rig.work();
  expect(await rig.paid()).toEqual([]);
  await approveRequest(location.split('/').at(-1), approver.call);
  await rig.work();
  expect(await rig.paid()).toEqual([25_000]);
});

test('a partial refund is made once, by a double click or from two tabs', async () => {
  const rig = await startRun();
  const approver = await rig.as('approver');
  const review = async (amount) => {
    const whole = await approver.submit(await approver.get('/customers/cus_alder'), 'Refund');
    return approver.submit(whole, 'Review that amount', { revised: amount });
  };
  expect((await review('lots')).text).toContain('That amount cannot be refunded');
  const tabs = [await review('20'), await review('20')];
  const confirm = (tab) => approver.submit(tab, 'Refund 20.00 USD');
  await Promise.all([confirm(tabs[0]), confirm(tabs[0])]);
  await confirm(tabs[1]);
  await rig.work();
  expect(await rig.refunded()).toEqual([2_000]);

  const further = await review('5');
  expect(further.text).toContain('20.00 USD has already been refunded');
  await approver.submit(further, 'Refund 5.00 USD');
  await rig.work();
  const all = await approver.submit(await approver.get(RUN_PATH), 'Refund the whole run');
  await approver.submit(all, 'Refund 345.00 USD');
  await rig.work();
  expect(await rig.refunded()).toEqual([500, 2_000, 9_500, 25_000]);
});

test('the pages of a run work in a browser, and follow its progress', async () => {
  const rig = await startRun({ held: ['cus_elm'] });
  const page = await (await rig.as('approver')).page();
  const press = (name) => page.getByRole('button', { name }).first().click();
  await page.goto('/runs');
  await checkPage(page, 'runs');

  await page.goto(BILLS);
  await checkPage(page, 'exceptions');
  await page.getByLabel('Which bills to act on').selectOption('listed');
  await press('Get a payment link');
  await press('Make 3 payment links');
  await page.getByText('It is not shown again').waitFor();
  expect(await page.locator('.secret').count()).toBe(3);
  await checkPage(page, 'links');

  await page.goto(BILLS);
  await page.getByLabel('Choose Elm').check();
  await press('Release…');
  await page.getByLabel('Why').fill(HOSTILE);
  await checkPage(page, 'release');
  await press('Charge 250.00 USD');
  await page.getByText('Released 1 bill').waitFor();

  await page.goto(RUN_PATH);
  await rig.work();
  await page.getByText('2 of 7 bills collected').waitFor();
  await page.getByText('Collection over time').waitFor();
  await checkPage(page, 'run');
  await page.getByRole('link', { name: 'Cancel' }).click();
  await page.getByText('Use this for a wrong file').waitFor();
  await checkPage(page, 'cancel');
});

test('with no run, the list says what to do', async () => {
  const page = await (await (await startRig()).as('viewer')).page();
  await page.goto('/runs');
  await page.getByText('Nothing has been billed yet').waitFor();
  await checkPage(page, 'runs-empty');
});

test('a run’s figures do not wait for its charts', async () => {
  const rig = await startRun();
  const page = await (await rig.as('viewer')).page();
  await inTransaction(rig.database, async (transaction) => {
    await transaction.query('LOCK billonce.attempts');
    await page.goto(RUN_PATH);
    await page.getByText('Drawing the charts').waitFor();
    await checkPage(page, 'run-waiting');
  });
  await page.getByText('Decline reasons').waitFor();
});
