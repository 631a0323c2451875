import { h } from 'preact';
import { expect, onTestFinished, test } from 'vitest';
import { Heading, Live } from '../../console/parts/index.js';
import { get } from '../../console/route.js';
import { ROUTES } from '../../console/routes.js';
import { plan, showRule, signal, start } from '../../core/index.js';
import { insertSchedule } from '../../core/schedules/queries.js';
import { DAY_MS } from '../support/clock.js';
import { RUN, billsFor } from '../support/services.js';
import { HOSTILE, checkPage, startRig } from './rig.js';

/** The pages of plans and runs are checked in the same way, beside their own tests. */
function driving(page) {
  return {
    press: (name) => page.getByRole('button', { name }).click(),
    follow: (name) => page.getByRole('link', { name, exact: true }).click(),
    sees: (text) => page.getByText(text).first().waitFor(),
  };
}

test('an admin signs in by keyboard, and manages users, tokens and the rule', async () => {
  const rig = await startRig();
  const page = await rig.stranger().page();
  const { press, follow, sees } = driving(page);
  await page.goto('/users');
  await checkPage(page, 'sign-in');
  await page.goto((await rig.linkFor('owner@example.com')).url);
  await checkPage(page, 'sign-in-link');
  for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);

  await page.getByLabel('E-mail address').fill('ana@example.com');
  await page.getByLabel('Name (optional)').fill(HOSTILE);
  await page.getByLabel('Approver.').check();
  await page.getByRole('button', { name: 'Add the user' }).dblclick();
  await sees('is now a user');
  await checkPage(page, 'user');
  await press('Show a link');
  await sees('Copy it now');
  await checkPage(page, 'user-link');

  await follow('Users');
  await follow('Turn it on');
  await press('Turn it on');
  await sees('rule is on');
  expect((await showRule(rig.asOwner)).twoPeople).toBe(true);
  await checkPage(page, 'users');
  await follow('Turn it off');
  await checkPage(page, 'rule');
  await page.getByLabel('Why').fill(HOSTILE);
  await press('Turn it off');

  await follow('ana@example.com');
  await follow('Remove');
  await checkPage(page, 'user-removal');
  await press('Remove them');
  await sees('has been removed');
  await follow('Audit');
  await sees('Two-person rule turned off');
  await checkPage(page, 'audit-users');

  await page.goto('/account');
  await page.getByLabel('What it is for').fill(HOSTILE);
  await press('Make it');
  await follow('Done');
  await checkPage(page, 'account');
  await page.getByRole('button', { name: 'Revoke' }).last().click();
  await sees('no longer works');
  await page.goto('/users/nobody');
  await checkPage(page, 'not-found');
});

test('an operator pauses a schedule, and is told when collection has stopped', async () => {
  const rig = await startRig({ customers: 3 });
  const admin = await rig.as('admin');
  expect((await admin.get('/schedules')).text).toMatch(/^(?!.*(has stopped|Live:)).*No schedules/);

  await insertSchedule(rig.database, {
    series: 'usage',
    timing: { every: 'day', hour: 6, minute: 0, timeZone: 'Europe/Paris', bills: 'arrears' },
    source: { kind: 'file', path: `/exports/${HOSTILE}/{period}.csv` },
    options: {},
    batched: true,
    ceiling: { usd: 2_500_000, jpy: 90_000 },
  });
  await start((await plan(billsFor(3), { ...RUN, ...admin.call })).id, admin.call);
  await signal(RUN, 'pause', { ...admin.call, reason: HOSTILE });
  await rig.clock.advance(2 * DAY_MS);

  const page = await (await rig.as('operator')).page();
  const { press, follow, sees } = driving(page);
  await page.goto('/schedules');
  await follow('Pause');
  await checkPage(page, 'schedule-pause');
  await press('Pause it');
  await sees('is paused.');
  expect(await rig.query('SELECT paused FROM billonce.schedules')).toEqual([{ paused: true }]);
  await follow('Audit');
  await checkPage(page, 'audit');

  await rig.query('UPDATE billonce.account SET livemode = true');
  await follow('Schedules');
  for (const text of ['no worker is running', 'the run is paused', 'move real money', 'Missed'])
    await sees(text);
  await checkPage(page, 'schedules');
});

test('a live part keeps up, says when it cannot, and gives way to the finished page', async () => {
  let progress;
  const view = () => {
    if (progress instanceof Error) throw progress;
    const part = progress ? h(Live, { id: 'progress' }, progress) : 'All done';
    return { title: 'Live', body: [h(Heading, { title: 'Live' }), part] };
  };
  ROUTES.push(get('/live', 'viewer', view));
  onTestFinished(() => void ROUTES.pop());
  const page = await (await (await startRig()).as('viewer')).page();
  await page.clock.install();
  progress = '1 paid';
  await page.goto('/live');
  for (const [next, selector] of [
    [new Error('The ledger has gone'), 'body.out-of-date'],
    ['2 paid', 'body:not(.out-of-date) #progress:text("2 paid")'],
    [undefined, 'main:text("All done")'],
  ]) {
    progress = next;
    await page.clock.fastForward(3000);
    await page.locator(selector).waitFor();
  }
});
