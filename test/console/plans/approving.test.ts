import { expect, test } from 'vitest';
import {
  discard,
  findPlanLines,
  listPlanBills,
  plan,
  previewRefund,
  previewRelease,
  readPlan,
  refund,
  release,
  setRule,
  signal,
  skip,
  start,
} from '../../../core/index.js';
import { RUN, billsFor } from '../../support/services.js';
import { startRig } from '../rig.js';
import { press, settled } from './rig.js';

const invoices = (count, from) =>
  billsFor(count, from).map((row) => ({ ...row, invoice: `INV-${row.customer}` }));

async function startTeam(customers = 4) {
  const rig = await startRig({ customers });
  const [maker, approver] = [
    await rig.as('approver', 'maker@example.com'),
    await rig.as('approver'),
  ];
  await setRule({ ...rig.asOwner, twoPeople: true });
  async function planned(rows, options) {
    const { id } = await plan(rows, { ...maker.call, ...RUN, ...options });
    return { id, path: `/plans/${id}` };
  }
  return { ...rig, maker, approver, planned };
}

test('only the figures that were shown are approved', async () => {
  const { maker, approver, planned, work, expectCharged, query } = await startTeam();
  const [first, second] = [await planned(invoices(1)), await planned(invoices(2, 1))];
  const confirmation = await approver.get(`${second.path}/approve`);
  expect(confirmation.text).toContain('Approve and charge 20.03 USD');
  expect((await maker.get(second.path)).text).toContain('someone else must approve it');
  const [, shown] = /name="shown" value="(.*?)"/.exec(confirmation.html);
  const own = await settled(maker, await maker.post(`${second.path}/approve`, { shown }));
  expect(own.text).toContain('That was not done You had a hand in making this');

  // Approving the second would now also let the first one's bill be charged.
  await start(first.id, approver.call);
  expect((await approver.get(second.path)).text).toContain('These figures are stale');
  // As if that had happened only after the console's own look at the plan.
  await query('UPDATE billonce.plan_summaries SET summarized_at = now()');
  const refused = await press(approver, confirmation, 'Approve');
  expect(refused.text).toContain('Nothing was approved');
  expect(refused.text).toContain('At most 30.03 USD');
  const again = await press(approver, confirmation, 'Approve', { _form: crypto.randomUUID() });
  expect(again.text).toContain('Nothing was approved');

  // That the first is collected meanwhile only lowers what is at stake.
  const fresh = await approver.get(`${second.path}/approve`);
  await work();
  await expectCharged(invoices(1));
  await press(approver, fresh, 'Approve');
  await work();
  await expectCharged(invoices(3));
  expect((await maker.get(second.path)).text).toContain('Approved by approver@example.com');
});

test('a plan whose invoice another run has taken is stale, and a cancelled one can be approved again', async () => {
  const { approver, planned, work, expectCharged } = await startTeam();
  const mine = await planned(invoices(2));
  const shown = await readPlan(mine.id, approver.call);
  await start((await planned(invoices(1), { series: 'other' })).id, approver.call);
  await expect(start(mine.id, { ...approver.call, shown })).rejects.toMatchObject({
    code: 'stale_preview',
  });

  await signal({ ...RUN, series: 'other' }, 'cancel', approver.call);
  const next = await planned(invoices(2, 2), { series: 'next' });
  const leftOpen = await approver.get(`${next.path}/approve`);
  await start(next.id, approver.call);
  await signal({ ...RUN, series: 'next' }, 'cancel', approver.call);
  expect((await press(approver, leftOpen, 'Approve')).text).toContain('Nothing was approved');
  const checked = await press(approver, await approver.get(next.path), 'Check them again');
  expect(checked.text).toContain('Approve again');
  await press(approver, await approver.get(`${next.path}/approve`), 'Approve');
  await work();
  await expectCharged(invoices(2, 2));
});

test('a replaced or rejected plan says so, and no longer waits', async () => {
  const { maker, approver, planned, work, expectCharged } = await startTeam();
  const first = await planned(invoices(2));
  const confirmation = await approver.get(`${first.path}/approve`);
  const second = await planned(invoices(3));
  expect((await maker.get(first.path)).text).toContain('A later plan for the same period');
  expect((await maker.get('/')).html).not.toContain(first.id);
  expect((await press(approver, confirmation, 'Approve')).text).toContain('Nothing was approved');

  await discard(second.id, maker.call);
  expect((await maker.get('/')).html).toContain(first.id);
  const rejection = await approver.get(`${first.path}/reject`);
  expect((await press(approver, rejection, 'Reject', { reason: ' ' })).status).toBe(400);
  const rejected = await press(approver, rejection, 'Reject', { reason: 'Old prices' });
  expect(rejected.text).toMatch(/Rejected by approver@example.com.*Old prices/);
  expect((await maker.get('/')).text).toContain('Nothing is waiting');
  await work();
  await expectCharged([]);
});

test('every line is paged in order, and found by name or invoice', async () => {
  const { maker, planned } = await startTeam([
    { id: 'cus_0', name: 'Alder Bakery' },
    { id: 'cus_1', name: 'Birch Mill' },
  ]);
  const more = { customer: 'cus_1', amount_minor: '700', currency: 'usd', invoice: 'Extra-1' };
  const { id, path } = await planned([...invoices(5).reverse(), more]);
  async function everyItem(list) {
    const all = [];
    for (let after; after !== null;) {
      const { items, next } = await list({ ...maker.call, limit: 1, after });
      all.push(...items);
      after = next;
    }
    return all;
  }
  const lines = async (search) =>
    (await everyItem((page) => findPlanLines(id, { ...page, search }))).map(({ row }) => row.line);
  expect(await lines()).toEqual([1, 2, 3, 4, 6, 5]);
  expect(await lines('bak')).toEqual([5]);
  expect(await lines('extra-1')).toEqual([4, 6]);
  expect(await lines('cus_3')).toEqual([2]);
  expect(await lines('nobody')).toEqual([]);
  const held = await everyItem((page) => listPlanBills(id, 'no_match', page));
  expect(held.map(({ line }) => line)).toEqual([1, 2, 3]);
  expect((await maker.get(`${path}/lines?q=mill`)).text).toContain('Birch Mill Extra-1 7.00 USD');
  expect((await maker.get(`${path}/download/csv`)).html).toContain('6,Extra-1,cus_1,7.00,usd');
});

test('a second person approves a release and a refund, and a stale request does nothing', async () => {
  const { maker, approver, planned, work, stripe, expectCharged } = await startTeam(6);
  const rows = billsFor(6);
  await start((await planned(rows.slice(0, 2), { series: 'other' })).id, approver.call);
  await work();
  await start((await planned(rows)).id, approver.call);
  await work();
  const pageOf = ({ request }, user = approver) => user.get(`/requests/${request.id}`);
  const askToRelease = async (id) =>
    release(await previewRelease(RUN, [id], maker.call), maker.call);

  const [wanted, outdated] = [await askToRelease('cus_0'), await askToRelease('cus_1')];
  expect((await pageOf(wanted, maker)).text).toContain('someone else must approve it');
  expect(
    (await settled(maker, await maker.post(`/requests/${wanted.request.id}/approve`))).status,
  ).toBeGreaterThanOrEqual(400);
  await skip(RUN, ['cus_1'], { ...maker.call, reason: 'paid by cheque', waitMs: 0 });
  expect((await press(approver, await pageOf(outdated), 'Approve')).text).toContain(
    'This request is stale',
  );
  expect(
    (await press(approver, await pageOf(wanted), 'Approve and charge 10.00 USD')).text,
  ).toContain('Approved by');
  await work();
  await expectCharged([...rows, rows[0]]);

  const askToRefund = async (id) => refund(await previewRefund(RUN, [id], maker.call), maker.call);
  const [given, withdrawn] = [await askToRefund('cus_2'), await askToRefund('cus_3')];
  const withdrawal = await maker.get(`/requests/${withdrawn.request.id}/reject`);
  await press(maker, withdrawal, 'Withdraw', { reason: 'My mistake' });
  await press(approver, await pageOf(given), 'Approve and refund 10.02 USD');
  await work();
  expect((await stripe.refunds()).map(({ amount }) => amount)).toEqual([1002]);
  expect((await approver.get('/')).text).toContain('Nothing is waiting');
});
