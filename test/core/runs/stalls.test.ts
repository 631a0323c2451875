import { describe, expect, test } from 'vitest';
import { RUN, billsFor, startBilling } from '../../support/billing.js';
import { waitUntil } from '../../support/wait.js';

const DECLINED = [{ id: 'cus_0', paymentMethod: 'pm_card_visa_chargeDeclinedInsufficientFunds' }];

const raiseOn = (billing, error, when) =>
  billing.database.query(`
    CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ${error}; END';
    CREATE TRIGGER fail ${when} EXECUTE FUNCTION fail()`);

describe('status exits with 3, the cause and the remedy', () => {
  test('when bills are open and no worker runs', async () => {
    const billing = await startBilling({ customers: DECLINED });
    await billing.run(billsFor(1), { batched: true });
    expect((await billing.cli(['status', RUN.period])).exitCode).toBe(0);

    await billing.stopWorkers();

    for (const period of [[RUN.period], [RUN.period, '--watch'], []]) {
      const { exitCode, stdout } = await billing.cli(['status', ...period]);
      expect(exitCode).toBe(3);
      expect(stdout).toContain('no worker is running. Run `billonce up`');
      expect(stdout).not.toContain('goes on collecting');
    }
  });

  test('when the vault is gone, and when the ledger has no room', async () => {
    const billing = await startBilling({ customers: DECLINED });
    await billing.run(billsFor(1), { batched: true });

    await billing.stopVault();
    await billing.until(({ stall }) => stall?.cause === 'the worker cannot reach the vault');
    await billing.startVault();
    await billing.until(({ personNeeded }) => !personNeeded);

    await raiseOn(billing, 'disk_full', 'BEFORE UPDATE ON billonce.runs');
    await billing.workflow().signal('wake');
    const status = await billing.until(({ stall }) => stall);
    expect(status).toMatchObject({
      personNeeded: true,
      stall: { cause: "the ledger's disk is full" },
    });
  });
});

test('a key that is revoked while every bill waits halts the run', async () => {
  let activities;
  const decorate = (all) => (activities = all);
  const env = { BILLONCE_POLL_INTERVAL: '1s' };
  const billing = await startBilling({ customers: DECLINED, decorate, env });
  await billing.run(billsFor(1), { batched: true });
  await billing.stripe.configure({ rejectKeys: true });

  await waitUntil(() => activities.pollEvents().catch(Boolean));

  expect(await billing.status()).toMatchObject({
    state: 'halted',
    reason: expect.stringContaining('rejected the key'),
  });
});

test('a bill gets the tries that an outage cost it, and no more', async () => {
  const env = { BILLONCE_RETRY_SCHEDULE: '1d,3d,5d', BILLONCE_COLLECTION_WINDOW: '7d' };
  const billing = await startBilling({ customers: DECLINED, env });
  await billing.run(billsFor(1), { batched: true });
  const tries = async () => (await billing.bill('cus_0')).declined.times;
  async function pass(days) {
    const back = `interval '${days} days'`;
    await billing.database.query(`
      UPDATE billonce.runs SET collect_until = collect_until - ${back};
      UPDATE billonce.bills SET due_at = due_at - ${back}, version = version + 1;
      UPDATE billonce.attempts
      SET fell_due_at = fell_due_at - ${back}, committed_at = committed_at - ${back}`);
    await billing.workflow().signal('wake');
  }

  // On time, the retries would have come on days 1 and 4, and the one on day 9 not at all.
  await pass(10);
  await waitUntil(async () => (await tries()) === 2 || (await billing.status()).counts.failed);
  expect((await billing.until(({ idle }) => idle)).counts).toEqual({ retrying: 1 });
  await pass(3);

  expect((await billing.until(({ state }) => state === 'finished')).counts).toEqual({ failed: 1 });
  expect(await tries()).toBe(3);
});

test('retry waits for its try while the run is still searching Stripe', async () => {
  const billing = await startBilling({ customers: DECLINED });
  await billing.run(billsFor(1), { batched: true });
  await billing.stripe.setBehaviour('cus_0', 'pm_card_visa');
  await billing.stripe.addFault({ kind: 'hold', operation: 'payment_intents.list' });
  // As after a restart of PostgreSQL.
  await billing.database.query(`UPDATE billonce.runs SET verified_in = 'before'`);

  const early = await billing.cli(['retry', RUN.period, 'cus_0', '--wait', '0']);
  const retrying = billing.cli(['retry', RUN.period, 'cus_0', '--wait', '3m', '--json']);
  await billing.held();
  await billing.stripe.releaseHeld();

  expect(early.stderr).toContain('The run goes on');
  expect(JSON.parse((await retrying).stdout).counts).toEqual({ paid: 1 });
});

describe('a bug', () => {
  const rows = billsFor(4);
  const onBill = (condition) =>
    `BEFORE UPDATE ON billonce.bills FOR EACH ROW WHEN (new.customer = 'cus_1' AND ${condition})`;

  test.each([true, false])('holds its bill, and no other (batched: %s)', async (batched) => {
    const billing = await startBilling({ customers: 4 });
    await raiseOn(billing, 'check_violation', onBill('new.payment_intent IS NOT NULL'));

    const status = await billing.run(rows, { batched });

    expect(status).toMatchObject({ counts: { paid: 3, held: 1 }, personNeeded: true });
    expect(status.exceptions[0].reason).toContain('internal error: check_violation');
    await billing.expectCharged(rows.filter(({ customer }) => customer !== 'cus_1'));
  });

  test('halts the run if money may have moved, and loses no payment', async () => {
    const billing = await startBilling({ customers: 4 });
    await raiseOn(billing, 'check_violation', onBill(`new.status = 'paid'`));

    const status = await billing.run(rows, { batched: true });
    expect(status).toMatchObject({ state: 'halted', reason: expect.stringContaining('cus_1') });

    await billing.database.query('DROP FUNCTION fail CASCADE');
    await billing.cli(['reconcile', RUN.period]);
    await billing.command('resume');
    await billing.until(({ state }) => state === 'finished');
    await billing.expectCharged(rows);
  });

  test("in one of the run's own steps halts the run", async () => {
    const billing = await startBilling({ customers: 1 });
    await raiseOn(billing, 'unique_violation', 'BEFORE DELETE ON billonce.tallies');

    await billing.start(billsFor(1));

    const { reason } = await billing.until(({ state }) => state === 'halted');
    expect(reason).toContain('internal error: unique_violation');
  });
});

test('a run finishes in a database that publishes all its tables', async () => {
  const billing = await startBilling({ customers: 2 });
  await billing.database.query('CREATE PUBLICATION everything FOR ALL TABLES');
  const { rows: unidentified } = await billing.database.query(`
    SELECT oid::regclass FROM pg_class
    WHERE relnamespace::regnamespace::text LIKE 'billonce%' AND (relkind, relpersistence) = ('r', 'p')
      AND relreplident <> 'f' AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = oid AND indisprimary)`);
  expect(unidentified).toEqual([]);

  await billing.run(billsFor(2), { batched: true });

  await billing.until(({ state }) => state === 'finished');
  await billing.expectCharged(billsFor(2));
});
