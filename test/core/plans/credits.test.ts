import { expect, test } from 'vitest';
import { previewRelease, release, reopen, skip } from '../../../core/index.js';
import { FEBRUARY, invoice, notCharged, startPlanning, stuck } from './rig.js';

const line = (reference, amount, more) =>
  invoice('cus_0', amount, reference, { status: 'open', issue_date: '2024-01-05', ...more });
const [A, B, C] = [line('A', '100.00'), line('B', '200.00'), line('C', '-30.00')];
const next = { period: FEBRUARY, daysAgo: 0 };

test.each([
  ['this run', {}],
  ['another run', next],
])('the credit of a void invoice goes to one of %s', async (_, planning) => {
  const rig = await startPlanning();
  await rig.approve(await rig.plan([A, C]));

  await rig.bill([{ ...A, status: 'void' }, B, C], planning);

  expect(await rig.charged()).toEqual(['cus_0 17000 usd']);
});

test('a reopened invoice keeps its credit, through a rerun', async () => {
  const rig = await startPlanning();
  const { environment } = rig.installation;
  const plan = await rig.approve(await rig.plan([A, C]));
  await skip(plan, ['cus_0'], { reason: 'a slip', environment, waitMs: 0 });

  await rig.approve(await reopen(['A'], { environment }));
  await rig.bill([A, C]);

  expect(await rig.charged()).toEqual(['cus_0 7000 usd']);
});

test('a used credit is shown, and held if its date differs or it is lowered', async () => {
  const rig = await startPlanning();
  await rig.bill([A, C]);
  const redated = { ...C, issue_date: '2024-02-05' };

  expect(notCharged(await rig.plan([B, C], next))).toEqual({ credit_left: ['C'] });
  expect(stuck(await rig.plan([B, redated], next))).toEqual({
    reused_reference: ['cus_0'],
    credit_in_doubt: ['cus_0'],
  });
  expect(stuck(await rig.plan([A, line('C', '-10.00')]))).toEqual({ credit_changed: ['cus_0'] });
  await rig.bill([B, redated], { ...next, allowReusedReferences: true });
  expect(await rig.charged()).toEqual(['cus_0 17000 usd', 'cus_0 7000 usd']);
});

test('a credit that is held as changed points to skip and reopen', async () => {
  const rig = await startPlanning();
  const { environment } = rig.installation;
  await rig.bill([A, C]);
  const plan = await rig.bill([B, line('C', '-10.00')], next);

  const preview = await previewRelease(plan, ['C'], { environment });
  const { bills } = await release(preview, { environment, waitMs: 0 });

  expect(bills).toMatchObject([{ remark: expect.stringMatching(/skip C .* reopen C/) }]);
});

test.each([
  ['all of it', line('C', '-100.00'), { skipped: 1 }, { skipped: 0 }],
  ['some of it', C, { held: 1 }, { held: 7000 }],
])("a late credit for %s stops another run's bill", async (_, credit, counts, usd) => {
  const rig = await startPlanning();
  const january = await rig.approve(await rig.plan([A]));

  await rig.bill([A, credit], next);
  await rig.installation.drive(january);

  expect(await rig.installation.status(january)).toMatchObject({ counts, totals: { usd } });
  expect(await rig.charged()).toEqual([]);
});

test('an unpaid invoice that turns into a credit is not charged', async () => {
  const rig = await startPlanning();
  await rig.approve(await rig.plan([A]));

  await rig.bill([line('A', '-20.00')], { daysAgo: 0 });

  expect(await rig.charged()).toEqual([]);
});

test.each([
  ['listed again', [A, line('C', '-99.80'), B]],
  ['left out', [B]],
])('a carried bill has its credit once, %s', async (_, rows) => {
  const rig = await startPlanning();
  await rig.bill([A, line('C', '-99.80')]);
  expect((await rig.bill([A, line('C', '-99.80')])).effects).toEqual({ unchanged: 1 });

  await rig.bill(rows, next);

  expect(await rig.charged()).toEqual(['cus_0 20020 usd']);
});

test('a carried adjustment that is withdrawn is not collected', async () => {
  const rig = await startPlanning();
  await rig.bill([A]);
  await rig.bill([line('A', '100.30')], { adjust: true });
  await rig.bill([A], { adjust: true });

  await rig.bill([B], next);

  expect(await rig.charged()).toEqual(['cus_0 10000 usd', 'cus_0 20000 usd']);
});

test('a credit that is listed at what was left of it is not deducted twice', async () => {
  const rig = await startPlanning();
  const lifted = { ...next, allowLargeAmounts: true };
  await rig.bill([line('A', '30.00'), line('C', '-100.00')]);
  const february = [line('B', '20.00'), line('C', '-70.00')];
  await rig.bill(february, lifted);

  const plan = await rig.bill([...february, line('D', '80.00')], lifted);

  expect(await rig.charged()).toEqual(['cus_0 3000 usd']);
  expect([stuck(plan), stuck(await rig.plan(february, lifted))]).toEqual([{}, {}]);
});

test('an invoice that a wrong credit covered is billed by the right file, once', async () => {
  const rig = await startPlanning();
  const wrong = [A, line('C', '-100.00')];
  await rig.bill(wrong, { daysAgo: 0 });
  expect((await rig.bill(wrong, { daysAgo: 0 })).effects).toEqual({ unchanged: 1 });

  await rig.bill([A, C], { daysAgo: 0 });
  await rig.bill([A, C], { daysAgo: 0 });

  expect(await rig.charged()).toEqual(['cus_0 7000 usd']);
});

test('a rejected row that is reopened gets the credit that was listed beside it', async () => {
  const rig = await startPlanning();
  const { environment } = rig.installation;
  await rig.bill([A]);
  await rig.bill([{ ...A, issue_date: '2024-02-05' }, C], next);

  await rig.installation.drive(await rig.approve(await reopen(['A'], { environment })));

  expect(await rig.charged()).toEqual(['cus_0 10000 usd', 'cus_0 7000 usd']);
});
