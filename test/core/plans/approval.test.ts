import { describe, expect, test } from 'vitest';
import { release } from '../../../core/collection/interventions.js';
import { chooseBills } from '../../../core/collection/names.js';
import {
  BILLONCE,
  RESTORED,
  changeRunState,
  findRun,
  haltForApproval,
} from '../../../core/ledger/runs.js';
import { JANUARY, invoice, row, rowsOf, startPlanning } from './rig.js';

const RUN = { series: 'monthly', period: JANUARY };
const GRANT = `monthly:${JANUARY}`;
const OPERATOR = { actor: 'ops@host' };

const runOf = (rig) => findRun(rig.context.database, RUN);
const act = (rig, action, by = OPERATOR, sender) =>
  changeRunState(rig.context.database, RUN, action, by, sender);
const signal = (rig, action) => act(rig, action, { actor: 'a Temporal signal' }, 'signal');

describe('an approval never lifts a pause', () => {
  test.each([
    ["an operator's", (rig) => act(rig, 'pause')],
    ["a signal's", (rig) => signal(rig, 'pause')],
    ['one for a spike in declines', (rig) => act(rig, 'pause', { actor: BILLONCE })],
    [
      'one made on a halted run',
      (rig) => act(rig, 'halt', { actor: BILLONCE }).then(() => act(rig, 'pause')),
    ],
    [
      'one under which the ledger was restored',
      (rig) => act(rig, 'pause').then(() => haltForApproval(rig.context.database, RUN, RESTORED)),
    ],
  ])('%s', async (_, pause) => {
    const rig = await startPlanning();
    await rig.approve(await rig.plan(rowsOf(2, '10.00')));
    await pause(rig);

    const plan = await rig.approve(await rig.plan([row('cus_3', '5.00')]));

    expect(plan.paused).toBe(true);
    expect(await runOf(rig)).toMatchObject({ state: 'paused', needsApproval: false });
  });
});

test('a signal lifts only the pause of a signal, which any other pause takes over', async () => {
  const rig = await startPlanning();
  await rig.approve(await rig.plan(rowsOf(1, '10.00')));
  const stops = {
    signal: () => signal(rig, 'pause'),
    operator: () => act(rig, 'pause'),
    halt: () => act(rig, 'halt', { actor: BILLONCE }),
    spike: () => act(rig, 'pause', { actor: BILLONCE }),
  };
  const lifted = [];

  for (const order of [
    ['signal'],
    ['operator'],
    ['halt'],
    ['spike'],
    ['signal', 'operator'],
    ['signal', 'spike'],
    ['operator', 'signal'],
    ['halt', 'signal'],
  ]) {
    for (const stop of order) await stops[stop]();
    if (await signal(rig, 'resume')) lifted.push(order);
    await act(rig, 'resume');
  }

  expect(lifted).toEqual([['signal']]);
});

test('a plan adds up all that its approval lets be charged', async () => {
  const rig = await startPlanning([
    { id: 'cus_0' },
    { id: 'cus_1' },
    { id: 'cus_2' },
    { id: 'cus_3', paymentMethod: null },
  ]);
  await rig.approve(await rig.plan([row('cus_0', '2000.00'), invoice('cus_1', '700.00', 'A')]));
  // The row for cus_1 leaves out its invoice, so it is held and the earlier bill goes on.
  const rows = [invoice('cus_1', '9.00', 'B'), row('cus_2', '5.00'), row('cus_3', '3.00')];

  const plan = await rig.plan(rows);
  await act(rig, 'cancel');
  const afterCancel = await rig.plan(rows.slice(1));

  expect(plan.toCharge).toEqual({ bills: 1, totals: { usd: 500 } });
  expect(plan.inAll).toEqual({ bills: 4, totals: { usd: 270_800 } });
  expect(afterCancel.inAll).toEqual({ bills: 2, totals: { usd: 800 } });
});

test('a row for another invoice decides nothing about a debit in flight', async () => {
  const rig = await startPlanning();
  await rig.approve(await rig.plan(['cus_0', 'cus_1'].map((id) => invoice(id, '10.00', id))));
  await rig.query(
    `UPDATE billonce.bills SET status = 'processing', payment_intent = key, version = 1`,
  );

  await rig.approve(await rig.plan([invoice('cus_0', '0', 'X'), invoice('cus_1', '4.00', 'Y')]));

  expect(await rig.query('SELECT FROM billonce.bills WHERE closing IS NOT NULL')).toEqual([]);
});

describe('an approval that fails in the ledger leaves the grant as it was', () => {
  const grantOf = async ({ vault }) => {
    const { open, caps } = await vault.getGrant(GRANT);
    return { open, caps, bills: (await vault.listGrantBills(GRANT, { limit: 100 })).data };
  };
  const failAtCommit = (rig, table) =>
    rig.query(`
      CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
      CREATE CONSTRAINT TRIGGER fail AFTER INSERT ON billonce.${table}
        INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION fail()`);

  test.each(['active', 'revoked'])('on a run that is %s', async (state) => {
    const rig = await startPlanning();
    await rig.approve(await rig.plan(rowsOf(3, '10.00')));
    if (state === 'revoked') await Promise.all([act(rig, 'revoke'), rig.vault.closeGrant(GRANT)]);
    const before = await grantOf(rig);
    const plan = await rig.plan([row('cus_0', '15.00'), row('cus_1', '0'), row('cus_4', '7.00')]);
    await failAtCommit(rig, 'run_events');

    await expect(rig.approve(plan)).rejects.toMatchObject({ code: '53100' });

    expect(before.bills).toHaveLength(3);
    expect(await grantOf(rig)).toEqual(before);
  });

  test("and so does one that loses the vault's answer", async () => {
    const rig = await startPlanning();
    const plan = await rig.approve(await rig.plan(rowsOf(1, '10.00')));
    await Promise.all([act(rig, 'revoke'), rig.vault.closeGrant(GRANT)]);
    const open = rig.vault.openGrant.bind(rig.vault);
    rig.vault.openGrant = (...call) => open(...call).then(() => Promise.reject(new Error('lost')));

    await expect(rig.approve(plan)).rejects.toThrow('lost');

    expect((await grantOf(rig)).open).toBe(false);
  });

  test('and so does a release', async () => {
    const rig = await startPlanning();
    await rig.approve(await rig.plan(rowsOf(2, '10.00')));
    const [{ key }] = await rig.query(
      `UPDATE billonce.bills SET status = 'held', due_at = 'infinity', version = 1
       WHERE customer = 'cus_0' RETURNING key`,
    );
    await rig.vault.withdrawGrantBills(GRANT, [key]);
    const before = await grantOf(rig);
    await failAtCommit(rig, 'bill_events');
    const { database } = rig.context;
    const connections = { database, vault: rig.vault, settings: rig.environment };

    await expect(
      release(connections, await chooseBills(database, RUN, []), OPERATOR),
    ).rejects.toMatchObject({ code: '53100' });

    expect(await grantOf(rig)).toEqual(before);
  });
});
