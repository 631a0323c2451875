import { expect, test } from 'vitest';
import { runLabel } from '../../../core/domain/run.js';
import { approvePlan } from '../../../core/plans/approve.js';
import { startRun } from '../../../core/plans/start.js';
import { commitCommand } from '../../../core/runs/commands.js';
import { VaultClient } from '../../../vault/client.js';
import { billsFor } from '../../support/billing.js';
import { monthsAgo, startScheduling } from './scheduling.js';

const [thisMonth, lastMonth, earlier] = [0, 1, 2].map(monthsAgo);
const ceiling = { usd: 100_000 };

test("a month over its ceiling waits, with nothing granted, whatever the schedule's own copy says", async () => {
  const billing = await startScheduling({ customers: 2 });
  const { vault } = billing.connections;
  await billing.create({ ceiling: { usd: 2000 } });

  await billing.write(earlier, [{ ...billsFor(1)[0], currency: 'eur' }]);
  expect((await billing.fired(earlier)).reason).toBe('10.00 EUR is in a currency with no ceiling');
  await billing.write(lastMonth, billsFor(2));
  const over = await billing.fired(lastMonth);
  expect(over).toMatchObject({
    outcome: 'waiting',
    reason: '20.01 USD is over the ceiling of 20.00 USD',
  });
  expect(await vault.getGrant(runLabel(lastMonth))).toBeUndefined();

  await vault.putCeiling('monthly', { caps: { usd: 999 } });
  await billing.write(thisMonth, billsFor(1));
  expect(await billing.fired(thisMonth)).toMatchObject({
    outcome: 'waiting',
    hasRun: false,
    reason: expect.stringContaining('the vault refused'),
  });
  expect(await vault.getGrant(runLabel(thisMonth))).toMatchObject({ open: false });
  await billing.expectCharged([]);

  await billing.wait(await startRun(billing.connections, over.planId, { batched: true }));
  await billing.expectCharged(billsFor(2));
  expect(await billing.month(lastMonth)).toMatchObject({ hasRun: true, personNeeded: false });
});

test('a lifted guard waits, even within the ceiling', async () => {
  const billing = await startScheduling({ customers: 2 });
  await billing.run(billsFor(1), { ...earlier, batched: true });
  await billing.create({ ceiling });

  await billing.write(thisMonth, [{ ...billsFor(1, 1)[0], amount_minor: '90000' }]);
  expect((await billing.fired(thisMonth)).reason).toContain('--allow-large-total');
  expect(await billing.trigger(thisMonth, { allowLargeTotal: true })).toMatchObject({
    outcome: 'waiting',
    hasRun: false,
  });
  await billing.expectCharged(billsFor(1));
});

test("last month's open retries do not hold this month back", async () => {
  const billing = await startScheduling({
    customers: [
      { id: 'cus_0', paymentMethod: 'pm_card_visa_chargeDeclinedInsufficientFunds' },
      { id: 'cus_1' },
    ],
  });
  await billing.create({ ceiling });
  await billing.write(lastMonth, billsFor(1));
  await billing.fired(lastMonth);
  expect((await billing.wait(lastMonth)).counts).toMatchObject({ retrying: 1 });

  await billing.write(thisMonth, billsFor(2));
  expect((await billing.fired(thisMonth)).outcome).toBe('approved');

  expect((await billing.wait(thisMonth)).counts).toMatchObject({ paid: 1, held: 1 });
  await billing.expectCharged(billsFor(1, 1));
});

test('a manual run just before or after the approval charges nobody twice', async () => {
  const decorate = (activities) => ({
    ...activities,
    async approveScheduledMonth(approval) {
      if (approval.claim.period === thisMonth.period) {
        const { planId } = await billing.month(thisMonth);
        await billing.wait(await startRun(billing.connections, planId, { batched: true }));
      }
      return activities.approveScheduledMonth(approval);
    },
  });
  const billing = await startScheduling({ customers: 4, decorate });
  await billing.create({ ceiling });
  await billing.write(lastMonth, billsFor(2));
  await billing.write(thisMonth, billsFor(2, 2));

  expect((await billing.fired(lastMonth)).outcome).toBe('approved');
  await billing.run(billsFor(2), { ...lastMonth, batched: true });
  expect((await billing.fired(thisMonth)).outcome).toBe('skipped');

  await billing.expectCharged(billsFor(4));
});

test('a run that is paused between planning and approving stays paused', async () => {
  const decorate = (activities) => ({
    ...activities,
    async approveScheduledMonth(approval) {
      // Under the worker's token, so that the vault has no reason to refuse the second approval.
      const vault = new VaultClient(billing.environment.BILLONCE_VAULT_URL, billing.tokens.worker);
      await approvePlan(
        { database: billing.database, vault },
        {
          planId: (await billing.month(thisMonth)).planId,
          batched: true,
          actor: 'a person',
          watchDeclines: true,
          retryGapsMs: [],
          collectUntil: new Date(),
        },
      );
      await commitCommand(billing.database, thisMonth, 'pause');
      return activities.approveScheduledMonth(approval);
    },
  });
  const billing = await startScheduling({ customers: 1, decorate });
  await billing.create({ ceiling });
  await billing.write(thisMonth, billsFor(1));

  expect((await billing.fired(thisMonth)).outcome).toBe('skipped');

  expect((await billing.status(thisMonth)).state).toBe('paused');
  await billing.expectCharged([]);
});

test("a person's run and a person's plan are left as they are", async () => {
  const billing = await startScheduling({ customers: 3, worker: false });
  await billing.create({ ceiling });
  await billing.start(billsFor(1), { ...earlier, batched: true });
  await billing.command('pause', earlier);
  await billing.start(billsFor(1, 1), { ...lastMonth, batched: true });
  const theirs = await billing.plan(billsFor(1, 2), thisMonth);
  const planIds = await billing.planIds();
  await billing.startWorker();

  await billing.write(earlier, billsFor(1));
  await billing.write(lastMonth, [{ ...billsFor(1, 1)[0], amount_minor: '1500' }]);
  await billing.write(thisMonth, [{ ...billsFor(1, 2)[0], amount_minor: '1500' }]);
  expect((await billing.fired(earlier)).outcome).toBe('skipped');
  expect((await billing.fired(lastMonth)).outcome).toBe('skipped');
  expect(await billing.fired(thisMonth)).toMatchObject({ outcome: 'waiting', planId: theirs.id });
  expect(await billing.planIds()).toEqual(planIds);

  // A small run by hand must not pass for the whole month.
  await billing.write(lastMonth, billsFor(2, 1));
  expect(await billing.trigger(lastMonth)).toMatchObject({
    outcome: 'waiting',
    personNeeded: true,
  });

  await billing.wait(lastMonth);
  expect((await billing.status(earlier)).state).toBe('paused');
  await billing.expectCharged(billsFor(1, 1));
});
