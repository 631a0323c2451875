import { expect, test } from 'vitest';
import {
  discard,
  exportPlan,
  findPlanLines,
  listPlans,
  readPlan,
  rejectPlan,
  showPlan,
} from '../../../core/index.js';
import { decidePlan } from '../../../core/plans/decide-plan.js';
import { prunePlans } from '../../../core/plans/prune.js';
import { lockSummaries } from '../../../core/plans/stored-summary.js';
import { inTransaction } from '../../../core/platform/database.js';
import { DAY_MS } from '../../support/clock.js';
import { waitUntil } from '../../support/wait.js';
import { FEBRUARY, invoice, refusal, row, startPlanning } from './rig.js';

const TABLES = ['plan_customers', 'plan_bills', 'plan_terms', 'plan_references', 'plan_summaries'];

async function startPruning() {
  const rig = await startPlanning();
  const call = { environment: rig.environment };
  /** Gives the ids of the plans that still have any rows. */
  async function pruneAfter(days) {
    await rig.clock.advance(days * DAY_MS);
    await prunePlans(rig.context.database);
    const selects = TABLES.map((table) => `SELECT plan_id FROM billonce.${table}`);
    return new Set((await rig.query(selects.join(' UNION '))).map(({ plan_id }) => plan_id));
  }
  return { ...rig, call, pruneAfter };
}

const idsOf = (...plans) => new Set(plans.map(({ id }) => id));

test('after a week, only plans that are approved, rejected or waiting are kept', async () => {
  const rig = await startPruning();
  const superseded = await rig.plan([invoice('cus_0', '10.00', 'A')]);
  const rejected = await rig.plan([invoice('cus_0', '11.00', 'A')]);
  await rejectPlan(rejected.id, { ...rig.call, reason: 'wrong' });
  const approved = await rig.approve(await rig.plan([invoice('cus_0', '12.00', 'A')]));
  const needless = await rig.plan([invoice('cus_0', '12.00', 'A')]);
  const waiting = await rig.plan([invoice('cus_1', '13.00', 'B')], { period: FEBRUARY });

  expect(await rig.pruneAfter(6)).toEqual(idsOf(superseded, rejected, approved, needless, waiting));
  expect(await rig.pruneAfter(2)).toEqual(idsOf(rejected, approved, waiting));

  expect(idsOf(...(await listPlans(rig.call)).items)).toEqual(idsOf(rejected, approved, waiting));
  const { id } = needless;
  for (const use of [
    () => rig.approve(needless),
    () => readPlan(id, rig.call),
    () => discard(id, rig.call),
    () => showPlan(id, rig.call),
    () => findPlanLines(id, rig.call),
    () => exportPlan(id, async () => undefined, rig.call),
    () => rejectPlan(id, { ...rig.call, reason: 'late' }),
    // As an approval that had passed its first check would.
    () => inTransaction(rig.context.database, (transaction) => decidePlan(transaction, id)),
  ]) {
    expect(await refusal(use())).toMatch(/was pruned on 20\d\d-.*plan the file again/);
  }
});

test("a plan is kept while it alone keeps an earlier one's amounts from being approved again", async () => {
  const rig = await startPruning();
  const first = await rig.approve(await rig.plan([row('cus_0', '10.00')]));
  const second = await rig.plan([row('cus_0', '11.00'), row('cus_1', '11.00')]);
  const third = await rig.plan([row('cus_1', '12.00')]);

  expect(await rig.pruneAfter(8)).toEqual(idsOf(first, second, third));
  expect(await refusal(rig.approve(first))).toContain('superseded');
});

test('two workers that prune at once leave an earlier plan superseded', async () => {
  const rig = await startPruning();
  const first = await rig.approve(await rig.plan([row('cus_0', '10.00')]));
  await rig.plan([row('cus_0', '11.00'), row('cus_1', '11.00')]);
  await rig.plan([row('cus_0', '12.00'), row('cus_1', '12.00')]);
  await rig.plan([row('cus_1', '13.00')]);
  await rig.clock.advance(8 * DAY_MS);
  const { database } = rig.context;
  const waiting = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`;

  // Each has taken one of the two plans by the time that the period's lock is free.
  const pruning = await inTransaction(database, async (transaction) => {
    await lockSummaries(transaction, first);
    const workers = [prunePlans(database), prunePlans(database)];
    await waitUntil(async () => (await rig.query(waiting)).length === workers.length);
    return workers;
  });
  await Promise.all(pruning);

  expect(await refusal(rig.approve(first))).toContain('superseded');
});

test('a plan is not pruned while it is being approved', async () => {
  const rig = await startPruning();
  const first = await rig.plan([row('cus_0', '10.00')]);
  const twin = await rig.plan([row('cus_0', '10.00')]);
  const { openGrant } = rig.vault;
  let keptMeanwhile;
  await rig.clock.advance(8 * DAY_MS);
  rig.vault.openGrant = async (...grant) => {
    keptMeanwhile = await rig.pruneAfter(0);
    return openGrant.apply(rig.vault, grant);
  };

  await rig.approve(first);

  expect(keptMeanwhile).toEqual(idsOf(first, twin));
  expect(await rig.pruneAfter(0)).toEqual(idsOf(first));
});
