import { expect, test } from 'vitest';
import { summarizePlan } from '../../../core/plans/plan-summary.js';
import { waitUntil } from '../../support/wait.js';
import { refusal, row, rowsOf, startPlanning } from './rig.js';

/** Starts a plan, and returns while it waits for Stripe's list of customers. */
async function stalledPlan(rig) {
  await rig.stripe.addFault({ kind: 'hold', operation: 'customers.list', times: 1 });
  const outcome = rig.plan(rowsOf(5, '10.00')).catch((error) => error);
  await waitUntil(() => rig.stripe.heldCount());
  return async () => {
    await rig.stripe.releaseHeld();
    return outcome;
  };
}

test('a plan is unseen until it is whole, and holds no transaction while Stripe is asked', async () => {
  const rig = await startPlanning();
  const finish = await stalledPlan(rig);
  expect(await rig.stored()).toEqual({ drafts: 1, draft_rows: 5 });
  expect(
    await rig.query(`SELECT query FROM pg_stat_activity
      WHERE datname = current_database() AND state = 'idle in transaction'`),
  ).toEqual([]);

  expect((await rig.plan(rowsOf(2, '20.00'))).totals).toEqual({ usd: { pending: 4000 } });
  expect((await finish()).totals).toEqual({ usd: { pending: 5000 } });
  expect(await rig.stored()).toEqual({ plans: 2, plan_bills: 7 });
});

test('the next planner clears what a silent one left, which then makes no plan of the remains', async () => {
  const rig = await startPlanning();
  const finish = await stalledPlan(rig);
  await rig.query(`UPDATE billonce.drafts SET alive_at = now() - interval '1 hour'`);
  await rig.plan(rowsOf(1, '20.00'));
  expect(await rig.stored()).toEqual({ plans: 1, plan_bills: 1 });

  expect((await finish()).message).toContain('Nothing was planned');
  expect(await rig.stored()).toEqual({ plans: 1, plan_bills: 1 });
});

test('a source that fails halfway leaves nothing behind', async () => {
  const rig = await startPlanning();
  function* rows() {
    yield* rowsOf(20_000, '10.00');
    throw new Error('the export broke');
  }
  await expect(rig.plan(rows())).rejects.toThrow('the export broke');
  expect(await rig.stored()).toEqual({});
});

test('a batch that the database does not take fails the plan', async () => {
  const rig = await startPlanning();
  await rig.query('ALTER TABLE billonce.draft_rows ADD CHECK (line <> 7000)');
  await expect(rig.plan(rowsOf(20_000, '10.00'))).rejects.toThrow('check constraint');
  expect(await rig.stored()).toEqual({});
});

test('plans of the same rows share a digest, so only other rows supersede them', async () => {
  const rig = await startPlanning();
  const first = await rig.plan([row('cus_0', '10.00')]);
  await rig.plan([row('cus_0', '10.00')]);
  await rig.approve(first);
  await rig.plan([row('cus_0', '10.01')]);
  expect(await refusal(rig.approve(first))).toContain('superseded');
});

test('a plan is found again by its id, and an unknown id is refused', async () => {
  const rig = await startPlanning(50);
  const plan = await rig.plan(rowsOf(50, '10.00'));
  expect(plan.expectedDurationMs).toBe(17_000);
  expect(await summarizePlan(rig.context, plan.id)).toEqual(plan);
  expect(await refusal(summarizePlan(rig.context, 'plan_0'))).toContain('no plan plan_0');
});
