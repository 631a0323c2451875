import { expect, test } from 'vitest';
import { changeRunState } from '../../../core/ledger/runs.js';
import { DAY_MS } from '../../support/clock.js';
import { FEBRUARY, firstReason, invoice, notCharged, row, startPlanning, stuck } from './rig.js';

const A = invoice('cus_0', '100.00', 'A');
const now = { daysAgo: 0 };

const payOutside = (rig, amount) =>
  rig.outside.charges.create({ customer: 'cus_0', amount, currency: 'usd' });

test('a suspected duplicate stays held when its window ends, and when another run takes it over', async () => {
  const rig = await startPlanning();
  await payOutside(rig, 10_000);
  await rig.installation.drive(await rig.bill([A], { daysAgo: 25 }));
  expect((await rig.installation.status({ series: 'monthly', period: '2024-01' })).counts).toEqual({
    failed: 1,
  });

  expect(stuck(await rig.plan([A]))).toEqual({ look_alike: ['cus_0'] });
  expect(stuck(await rig.plan([A], { period: FEBRUARY }))).toEqual({ look_alike: ['cus_0'] });
  expect(stuck(await rig.plan([invoice('cus_0', '60.00', 'A')]))).toEqual({});
});

test('an equal bill of another series holds a bill however late the file is run again', async () => {
  const rig = await startPlanning();
  const rows = [row('cus_0', '100.00')];
  await rig.bill(rows, now);
  await rig.approve(await rig.plan(rows, { series: 'other' }));
  await rig.clock.advance(21 * DAY_MS);

  expect(stuck(await rig.plan(rows, { series: 'other' }))).toEqual({ look_alike: ['cus_0'] });
});

test('a payment of an open invoice and a new one together holds both, through a rerun', async () => {
  const rig = await startPlanning();
  await rig.approve(await rig.plan([A]));
  await payOutside(rig, 15_000);
  const both = [A, invoice('cus_0', '50.00', 'B')];

  await rig.bill(both, now);
  await rig.bill(both, now);

  expect(await rig.charged()).toEqual(['cus_0 15000 usd']);
});

test('a possible reissue stays held once the first invoice is paid, until both are listed', async () => {
  const rig = await startPlanning();
  const reissue = invoice('cus_0', '110.00', 'A2');
  await rig.approve(await rig.plan([A]));
  await rig.bill([reissue], now);

  expect(stuck(await rig.bill([reissue], now))).toEqual({ drops: ['cus_0'] });
  expect(await rig.charged()).toEqual(['cus_0 10000 usd']);
  expect(stuck(await rig.plan([A, reissue]))).toEqual({});
});

test.each([
  ['with a reference', row('cus_0', '100.00'), A],
  ['under another reference', A, invoice('cus_0', '100.00', 'A2')],
])('a failed row is not reopened once it has been billed %s', async (_, first, second) => {
  const rig = await startPlanning();
  await rig.approve(await rig.plan([first]));
  await rig.setStatus('cus_0', 'failed');
  await rig.bill([second], now);

  expect(stuck(await rig.bill([first], now))).toEqual({ drops: ['cus_0'] });
  expect(await rig.charged()).toEqual(['cus_0 10000 usd']);
});

test('a failed reference at another amount may be a new debt', async () => {
  const rig = await startPlanning();
  await rig.approve(await rig.plan([A]));
  await rig.setStatus('cus_0', 'failed');

  const plan = await rig.plan([invoice('cus_0', '70.00', 'A')], { period: FEBRUARY });

  expect(stuck(plan)).toEqual({ reused_reference: ['cus_0'] });
});

test('a new invoice is held beside a paid one of an earlier period that is now void', async () => {
  const rig = await startPlanning();
  await rig.bill([A]);
  const rows = [{ ...A, status: 'void' }, invoice('cus_0', '90.00', 'A2', { status: 'open' })];

  const plan = await rig.bill(rows, { period: FEBRUARY });

  expect(stuck(plan)).toEqual({ drops: ['cus_0'] });
  expect(await rig.charged()).toEqual(['cus_0 10000 usd']);
  expect(notCharged(await rig.plan([rows[0]], { allowEmpty: true }))).toEqual({
    paid_but_void: ['A'],
  });
});

test("an earlier period's open invoice is expected in a source that lists older ones", async () => {
  const rig = await startPlanning();
  const older = invoice('cus_1', '5.00', 'B', { issue_date: '2024-01-05' });
  const equal = invoice('cus_0', '100.00', 'A2', { issue_date: '2024-02-05' });
  await rig.approve(await rig.plan([{ ...A, issue_date: '2024-01-05' }, older]));

  const alone = await rig.plan([equal], { period: FEBRUARY });

  expect([stuck(alone), alone.inOtherRuns]).toEqual([{}, { bills: 1, totals: { usd: 10_000 } }]);
  expect(stuck(await rig.plan([equal, older], { period: FEBRUARY }))).toEqual({ drops: ['cus_0'] });
});

test.each([
  ['another series', { series: 'other' }],
  ['a later period', { period: '2024-04' }],
])('an invoice paid months ago that %s lists under another spelling is held', async (_, run) => {
  const rig = await startPlanning(7);
  const listing = (...references) =>
    references.map((reference, index) => invoice(`cus_${index}`, '80.00', reference));
  await rig.bill(listing('INV-2008', '0042', '77', 'Set-up', 'SUB-7', '2026-0001', 'A-10'));
  await rig.bill(listing(...'BCDEFGH'), { period: FEBRUARY, daysAgo: 60 });

  const respelt = listing('2008', '42', 'inv 077', 'set up', 'ADD-7', '2027-0001', 'A-100');
  const plan = await rig.bill(respelt, { ...now, ...run });

  expect(stuck(plan)).toEqual({ drops: ['cus_0', 'cus_1', 'cus_2', 'cus_3'] });
  expect(await rig.charged()).toHaveLength(7 + 7 + 3);
});

test('an invoice of a paused run waits there, and leaves nothing to answer once paid', async () => {
  const rig = await startPlanning();
  const dated = { ...A, issue_date: '2024-01-05' };
  const first = await rig.approve(await rig.plan([dated]));
  const act = (action) => changeRunState(rig.context.database, first, action, { actor: 'test' });
  await act('pause');

  const plan = await rig.bill([dated, invoice('cus_1', '5.00', 'B')], { ...now, period: FEBRUARY });

  expect([stuck(plan), plan.inOtherRuns.bills]).toEqual([{ other_run: ['cus_0'] }, 0]);
  expect(firstReason(plan)).toContain('2024-01 (series monthly), which is stopped');
  expect(await rig.charged()).toEqual(['cus_1 500 usd']);

  await act('resume');
  await rig.installation.drive(first);

  expect(await rig.charged()).toEqual(['cus_0 10000 usd', 'cus_1 500 usd']);
  expect(await rig.query(`SELECT key FROM billonce.bills WHERE status <> 'paid'`)).toEqual([]);
});
