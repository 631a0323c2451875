import { expect, test } from 'vitest';
import { findRun } from '../../../core/ledger/runs.js';
import { totalsOf } from '../../../core/ledger/totals.js';
import { discard, readPlan } from '../../../core/index.js';
import { plansAwaitingApproval } from '../../../core/plans/waiting-plans.js';
import { planLines } from '../../../scripts/output/plan.js';
import { FEBRUARY, firstReason, invoice, refusal, row, startPlanning, stuck } from './rig.js';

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
    invoice('cus_1', '20.00', 'B'),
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
  expect(firstReason(plan)).toMatch(/already paid at 10.00 USD, and is now listed 10.00 USD more/);
  expect(plan.unlisted).toEqual({ bills: 2, totals: { usd: 1000 + 7700 } });
  expect(planLines(plan).join('\n')).toMatch(/cus_3 +10.00 USD +12.00 USD/);

  // Beside the plan's own stand the paid bill of cus_1, and the unpaid ones of cus_4 and cus_6.
  await rig.approve(plan);
  const { database } = rig.context;
  expect((await totalsOf(database, await findRun(database, plan))).totals).toEqual({
    usd: { paid: 1000 + 1000, held: 2300, pending: 4600 + 1000 + 7700 },
  });
});

test("a correction to below Stripe's minimum is carried, and the earlier amount is not charged", async () => {
  const rig = await startPlanning();
  await rig.approve(await rig.plan([row('cus_0', '30.00')]));
  await rig.bill([row('cus_0', '0.30')]);
  await rig.bill([row('cus_0', '5.00')], { period: FEBRUARY });
  await rig.bill([row('cus_0', '0.30')]);
  await rig.bill([row('cus_0', '6.00')], { period: '2024-03' });
  expect(await rig.charged()).toEqual(['cus_0 530 usd', 'cus_0 600 usd']);
});

test('plans for different customers stand side by side, and a discarded one supersedes nothing', async () => {
  const rig = await startPlanning();
  const { environment } = rig;
  const waiting = async () =>
    (await plansAwaitingApproval(rig.context.database, {})).map(({ id }) => id);
  const first = await rig.plan([row('cus_0', '10.00')]);
  const other = await rig.plan([row('cus_1', '20.00')]);
  const wrong = await rig.plan([row('cus_0', '99.00'), row('cus_2', '99.00')]);
  expect(await waiting()).toEqual([other.id, wrong.id]);
  expect(await refusal(rig.approve(first))).toContain('superseded');

  await discard(wrong.id, { environment });
  await Promise.all([rig.approve(first), rig.approve(other)]);
  await rig.installation.drive(first);

  expect(await rig.charged()).toEqual(['cus_0 1000 usd', 'cus_1 2000 usd']);
  expect(await waiting()).toEqual([]);
  expect(await refusal(rig.approve(wrong))).toContain('no plan');
  expect(await refusal(discard(first.id, { environment }))).toContain('has been approved');
});

test('approval decides again whoever has changed since the plan', async () => {
  const rig = await startPlanning();
  const first = await rig.approve(await rig.plan([invoice('cus_0', '10.00', 'A')]));
  const both = await rig.plan([invoice('cus_0', '10.00', 'A'), invoice('cus_0', '7.00', 'B')]);
  expect(both.effects).toEqual({ corrected: 1 });
  await rig.installation.drive(first);

  await rig.installation.drive(await rig.approve(both));

  expect(await rig.charged()).toEqual(['cus_0 1000 usd', 'cus_0 700 usd']);
});

test('a set-aside row that a person has skipped is not held again', async () => {
  const rig = await startPlanning();
  const rows = [row('cus_nobody', '10.00')];
  const plan = await rig.approve(await rig.plan(rows));
  await rig.query(`UPDATE billonce.bills SET status = 'skipped', due_at = NULL`);
  expect((await readPlan(plan.id, { environment: rig.environment })).counts).toEqual({
    skipped: 1,
  });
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
