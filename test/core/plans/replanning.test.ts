import { expect, test } from 'vitest';
import { findRun } from '../../../core/ledger/runs.js';
import { totalsOf } from '../../../core/ledger/totals.js';
import { summarizePlan } from '../../../core/plans/plan-summary.js';
import { planLines } from '../../../scripts/output/plan.js';
import { FEBRUARY, firstReason, invoice, row, startPlanning, stuck } from './rig.js';

test('a second plan says what approving it does to each bill', async () => {
  const rig = await startPlanning(10);
  await rig.bill([invoice('cus_0', '10.00', 'A'), invoice('cus_1', '10.00', 'B')]);
  await rig.approve(
    await rig.plan([
      invoice('cus_2', '10.00', 'C'),
      invoice('cus_3', '10.00', 'D'),
      invoice('cus_4', '10.00', 'E'),
      invoice('cus_5', '10.00', 'F'),
      invoice('cus_6', '77.00', 'G'),
    ]),
  );
  await rig.setStatus('cus_5', 'failed');

  const plan = await rig.plan([
    invoice('cus_0', '10.00', 'A'),
    invoice('cus_1', '10.00', 'B2'),
    invoice('cus_2', '10.00', 'C'),
    invoice('cus_3', '12.00', 'D'),
    invoice('cus_4', '13.00', 'E2'),
    invoice('cus_5', '10.00', 'F'),
    invoice('cus_7', '14.00', 'H'),
  ]);
  expect(plan.effects).toEqual({
    unchanged: 2,
    too_late: 1,
    corrected: 1,
    drops: 1,
    reopened: 1,
    new: 1,
  });
  expect(plan.totals).toEqual({ usd: { paid: 1000, held: 2300, pending: 4600 } });
  expect(stuck(plan)).toEqual({ too_late: ['cus_1'], drops: ['cus_4'] });
  expect(firstReason(plan)).toMatch(/already paid.*--series/);
  expect(plan.unlisted).toEqual({ bills: 1, totals: { usd: 7700 } });
  expect(planLines(plan).join('\n')).toMatch(/cus_3 +10.00 USD +12.00 USD/);

  // Beside the plan's own stand the paid bill of cus_1, and the unpaid ones of cus_4 and cus_6.
  await rig.approve(plan);
  const { database } = rig.context;
  expect((await totalsOf(database, await findRun(database, plan))).totals).toEqual({
    usd: { paid: 1000 + 1000, held: 2300, pending: 4600 + 1000 + 7700 },
  });
});

test('a correction that cannot be charged says that the earlier bill stands', async () => {
  const rig = await startPlanning();
  await rig.approve(await rig.plan([row('cus_0', '30.00')]));
  expect(firstReason(await rig.plan([row('cus_0', '0.30')]))).toMatch(/minimum.*earlier stands/);
});

test('a set-aside row that a person has skipped is not held again', async () => {
  const rig = await startPlanning();
  const rows = [row('cus_nobody', '10.00')];
  const plan = await rig.approve(await rig.plan(rows));
  await rig.query(`UPDATE billonce.bills SET status = 'skipped', due_at = NULL`);
  expect((await summarizePlan(rig.context, plan.id)).counts).toEqual({ skipped: 1 });
  expect((await rig.plan([row('cus_nobody', '11.00')])).counts).toEqual({ held: 1 });
});

test('the whole period is compared with the last, late rows and leavers included', async () => {
  const rig = await startPlanning();
  await rig.bill([row('cus_0', '10.00'), row('cus_1', '20.00'), row('cus_2', '30.00')]);
  await rig.bill([row('cus_0', '10.00')], { period: FEBRUARY });
  const plan = await rig.plan([row('cus_1', '25.00'), row('cus_3', '7.00')], { period: FEBRUARY });
  expect(plan.sinceLastPeriod).toMatchObject({
    period: '2024-01',
    currencies: [
      {
        beforeMinor: 6000,
        afterMinor: 4200,
        movers: [
          { label: 'cus_2', beforeMinor: 3000, afterMinor: 0 },
          { label: 'cus_3', beforeMinor: 0, afterMinor: 700 },
          { label: 'cus_1', beforeMinor: 2000, afterMinor: 2500 },
        ],
      },
    ],
  });
  expect(planLines(plan).join('\n')).toMatch(/All in USD +60.00 USD +42.00 USD +-30%/);
});

test('a set-aside row that a later plan brings back can be closed a second time', async () => {
  const rig = await startPlanning();
  const closeHeldRows = () =>
    rig.query(
      `UPDATE billonce.bills SET status = 'cancelled', due_at = NULL, version = version + 1
       WHERE status = 'held'`,
    );
  for (const amount of ['10.00', '11.00']) {
    await rig.approve(await rig.plan([row('cus_nobody', amount)]));
    await closeHeldRows();
  }
  expect(await rig.query('SELECT to_status FROM billonce.bill_history')).toHaveLength(2);
});
