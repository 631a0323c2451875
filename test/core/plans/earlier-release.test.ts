import { describe, expect, test } from 'vitest';
import { billKey } from '../../../core/domain/bill-key.js';
import { FEBRUARY, JANUARY, invoice, startPlanning, stuck } from './rig.js';

const GROUP = [invoice('cus_0', '10.00', 'A'), invoice('cus_0', '20.00', 'B')];
const settled = (rows) => rows.map((row) => ({ ...row, status: 'paid' }));

/** A ledger whose bill for the group kept only its references and its sum. */
async function withGroup({ paid }) {
  const rig = await startPlanning();
  await rig.approve(await rig.plan(GROUP));
  await rig.query(`UPDATE billonce.bills SET details = details - 'invoices'`);
  if (paid) await rig.installation.drive({ series: 'monthly', period: JANUARY });
  return rig;
}

describe('a paid bill of release 0.1.0', () => {
  test('matches a source that lists all of it at its sum, and a further invoice goes ahead', async () => {
    const rig = await withGroup({ paid: true });
    const plan = await rig.bill([...GROUP, invoice('cus_0', '5.00', 'C')]);
    expect(plan.counts).toEqual({ paid: 1, pending: 1 });
    expect(await rig.charged()).toEqual(['cus_0 3000 usd', 'cus_0 500 usd']);
  });

  test('holds any other overlap, and is never adjusted', async () => {
    const rig = await withGroup({ paid: true });
    const raised = [GROUP[0], invoice('cus_0', '25.00', 'B')];
    expect(stuck(await rig.bill([GROUP[0]]))).toEqual({ part_of_group: ['cus_0'] });
    expect(stuck(await rig.bill(raised, { adjust: true }))).toEqual({
      part_of_group: ['cus_0', 'cus_0'],
    });
    expect(stuck(await rig.bill([GROUP[1]], { period: FEBRUARY }))).toEqual({
      reused_reference: ['cus_0'],
    });
    expect(await rig.charged()).toEqual(['cus_0 3000 usd']);
  });
});

test.each([
  ['the same', GROUP, ['cus_0 3000 usd']],
  ['corrected', [GROUP[0], invoice('cus_0', '25.00', 'B')], ['cus_0 3500 usd']],
  [
    'with one invoice paid',
    [{ ...GROUP[0], status: 'open' }, ...settled([GROUP[1]])],
    ['cus_0 1000 usd'],
  ],
  ['all paid', settled(GROUP), []],
  ['in part, as paid', settled([GROUP[0]]), []],
])('an open bill of release 0.1.0 that is listed %s', async (_, rows, charged) => {
  const rig = await withGroup({ paid: false });
  await rig.bill(rows, { daysAgo: 0 });
  expect(await rig.charged()).toEqual(charged);
});

test.each([
  ['its references', 'A, B', GROUP, []],
  ['a list that was cut short, at its sum', 'A and 1 more', GROUP, []],
  ['a list that was cut short, in part', 'A and 1 more', [GROUP[1]], ['cus_0']],
])("a lost ledger knows 0.1.0's payment by %s", async (_, references, rows, held) => {
  const rig = await startPlanning();
  await rig.outside.paymentIntents.create({
    customer: 'cus_0',
    amount: 3000,
    currency: 'usd',
    payment_method: 'pm_card_visa',
    confirm: true,
    off_session: true,
    metadata: {
      billonce_key: billKey({ series: 'monthly', period: JANUARY }, 'cus_0'),
      billonce_series: 'monthly',
      billonce_period: JANUARY,
      billonce_references: references,
    },
  });

  const plan = await rig.bill(rows, { daysAgo: 0 });

  expect(Object.values(stuck(plan)).flat()).toEqual(held);
  expect((await rig.installation.status(plan)).counts.paid).toBe(1);
  expect(stuck(await rig.bill([GROUP[0]], { period: FEBRUARY }))).toEqual({
    reused_reference: ['cus_0'],
  });
  expect(await rig.charged()).toEqual(['cus_0 3000 usd']);
});
