import { describe, expect, test } from 'vitest';
import { billKey } from '../../../core/domain/bill-key.js';
import { keepListsWhole } from '../../support/lists.js';
import { firstReason, invoice, refusal, row, rowsOf, startPlanning, stuck } from './rig.js';

describe('matching rows with customers', () => {
  test('a customer who cannot be charged gets a status and a reason, and stops nobody else', async () => {
    const rig = await startPlanning([
      { id: 'cus_good' },
      { id: 'cus_gone', deleted: true },
      { id: 'cus_cardless', paymentMethod: null },
      { id: 'cus_named', paymentMethod: null },
    ]);
    const plan = await rig.plan([
      row('cus_good', '10.00', { payment_method: '' }),
      row('cus_gone', '20.00'),
      row('cus_cardless', '30.00'),
      row('cus_named', '40.00', { payment_method: 'pm_123' }),
      row('cus_nobody', '50.00'),
      row('cus_free', '0.00'),
    ]);

    expect(plan.totals).toEqual({
      usd: { pending: 5000, held: 7000, needs_customer: 3000, skipped: 0 },
    });
    expect(plan.toCharge).toEqual({ bills: 2, totals: { usd: 5000 } });
    expect(stuck(plan)).toEqual({
      deleted: ['cus_gone'],
      no_match: ['cus_nobody'],
      no_method: ['cus_cardless'],
    });
    expect(await rig.billsOf(plan)).toMatchObject([
      { key: billKey(plan, 'cus_good'), payment_method: expect.stringMatching(/^pm_/) },
      { set_aside: true },
      { set_aside: false, reason: { code: 'no_method' } },
      { set_aside: false, details: { paymentMethod: 'pm_123' } },
      { set_aside: true, customer: 'cus_nobody' },
      { status: 'skipped' },
    ]);
    expect(await rig.stripe.paymentIntents()).toEqual([]);
  });

  test.each([
    ['email', ' ÉMILE@Example.com', 'émile@example.COM', 'Émile@example.com'],
    ['name', 'Émile  Straße Ltd', 'E\u0301MILE STRAßE LTD', 'émile\u00a0straße   ltd'],
  ])('by %s, case and spacing make no difference', async (by, inStripe, first, second) => {
    const rig = await startPlanning([{ id: 'cus_e', [by]: inStripe }, { id: 'cus_other' }]);
    const options = { match: { by } };
    const rows = [invoice(first, '10.00', 'A'), invoice(second, '5.00', 'B')];
    expect(await rig.billsOf(await rig.plan(rows, { options }))).toMatchObject([
      { customer: 'cus_e', amount_minor: 1500, lines: [1, 2] },
    ]);
    const twice = rig.plan([row(first, '10.00'), row(second, '10.00')], { options });
    expect(await refusal(twice)).toMatch(/lines 1 and 2: the customer .* is repeated/);
  });

  test('a metadata key matches exactly', async () => {
    const rig = await startPlanning([
      { id: 'cus_upper', metadata: { account: '001A' } },
      { id: 'cus_lower', metadata: { account: '001a' } },
      { id: 'cus_other', metadata: { other: '002' } },
    ]);
    const options = { match: { by: 'metadata', key: 'account' } };
    const plan = await rig.plan([row('001a', '10.00'), row('002', '10.00')], { options });
    expect(await rig.billsOf(plan)).toMatchObject([
      { customer: 'cus_lower', label: '001a', status: 'pending' },
      { customer: '002', status: 'held', reason: { matchedBy: 'metadata:account' } },
    ]);
    expect(firstReason(plan)).toContain('key "account"');
  });

  test('a second match is found however far down the list it is', async () => {
    const rig = await startPlanning([{ id: 'cus_old', email: 'a@example.com' }]);
    await rig.stripe.generateCustomers({ count: 250 });
    await rig.stripe.addCustomers([{ id: 'cus_new', email: 'A@example.com' }]);
    const plan = await rig.plan([row('a@example.com', '10.00')]);
    expect(stuck(plan)).toEqual({ several_matches: ['a@example.com'] });
    expect(await rig.billsOf(plan)).toMatchObject([{ customer: 'a@example.com', set_aside: true }]);
  });

  test('a row that matched nobody gives way to the bill, once the customer exists', async () => {
    const rig = await startPlanning([]);
    const rows = [row('Alder Ltd', '10.00')];
    expect(firstReason(await rig.bill(rows))).toContain('no Stripe customer has this name');
    await rig.stripe.addCustomers([{ id: 'cus_alder', name: 'Alder Ltd' }]);
    await rig.bill(rows);
    expect(await rig.charged()).toEqual(['cus_alder 1000 usd']);
    expect(await rig.query('SELECT status FROM billonce.bills')).toEqual([{ status: 'paid' }]);
  });

  test('a customer on a test clock, whom no list shows, is found by id', async () => {
    const rig = await startPlanning();
    await rig.stripe.addCustomers([{ id: 'cus_5', testClock: 'clock_1' }]);
    expect((await rig.plan(rowsOf(6, '10.00'))).counts).toEqual({ pending: 6 });
  });

  test('a customer who is deleted after paying is still shown as paid', async () => {
    const rig = await startPlanning();
    await rig.bill(rowsOf(2, '10.00'));
    await rig.outside.customers.del('cus_0');
    expect((await rig.plan(rowsOf(2, '10.00'))).counts).toEqual({ paid: 2 });
  });
});

describe('the calls that looking up ids takes', () => {
  async function callsFor(accountSize, rows) {
    keepListsWhole();
    const rig = await startPlanning(accountSize);
    const { counts } = await rig.plan(rows);
    const calls = (await rig.stripe.stats()).requestsByOperation;
    return { counts, lists: calls['customers.list'] ?? 0, gets: calls['customers.retrieve'] ?? 0 };
  }

  test('most of an account: a call for each hundred', async () => {
    expect(await callsFor(1250, rowsOf(1200, '10.00'))).toEqual({
      counts: { pending: 1200 },
      lists: 13,
      gets: 0,
    });
  });

  test('a few old customers of a large account: at most two calls each', async () => {
    const { counts, lists, gets } = await callsFor(5000, rowsOf(12, '10.00'));
    expect(counts).toEqual({ pending: 12 });
    expect(lists + gets).toBeLessThanOrEqual(24);
  });

  test('one customer: one call', async () => {
    expect(await callsFor(500, rowsOf(1, '10.00'))).toMatchObject({ lists: 0, gets: 1 });
  });

  test("another account's ids are not retrieved one by one", async () => {
    expect(await callsFor(50, rowsOf(500, '10.00', 1000))).toEqual({
      counts: { held: 500 },
      lists: 1,
      gets: 0,
    });
  });

  test('a fault is asked through, and never taken for a missing customer', async () => {
    const rig = await startPlanning();
    await rig.stripe.addFault({ kind: 'unavailable', operation: 'customers.retrieve', times: 3 });
    expect((await rig.plan(rowsOf(1, '10.00'))).counts).toEqual({ pending: 1 });
  });
});
