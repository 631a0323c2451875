import { expect, test } from 'vitest';
import { plan, previewRefund, readPlan, refund, removeUser, start } from '../../core/index.js';
import { RUN } from '../support/services.js';
import { press } from './plans/rig.js';
import { startRig } from './rig.js';
import { RUN_PATH } from './runs-rig.js';

const ROWS = [
  { customer: 'cus_0', amount_minor: 31_000, currency: 'usd', invoice: 'A-1' },
  { customer: 'cus_1', amount_minor: 17_000, currency: 'usd', invoice: 'A-2' },
];

async function startPaidRun() {
  const rig = await startRig({ customers: [{ id: 'cus_0', name: 'Alder' }, { id: 'cus_1' }] });
  const [operator, approver] = [await rig.as('operator'), await rig.as('approver')];
  const planned = (rows = ROWS) => plan(rows, { ...operator.call, ...RUN });
  const first = await planned();
  await start(first.id, approver.call);
  await rig.work();
  return {
    ...rig,
    operator,
    approver,
    planned,
    first,
    payments: async () => (await rig.stripe.payments()).length,
    act: async (user, button) => user.submit(await user.get('/customers/cus_0'), button),
  };
}

test('after an undo only a plan that was never approved bills again, and it says so', async () => {
  const { approver, planned, first, work, payments, act } = await startPaidRun();
  const spare = await planned();
  expect(spare.rebilled?.bills ?? 0).toBe(0);
  await refund(await previewRefund(RUN, 'all', approver.call), approver.call);
  await work();

  await expect(start(first.id, approver.call)).rejects.toThrow('Plan the file again');
  await work();
  expect(await payments()).toBe(2);
  const { text } = await approver.get(`/plans/${first.id}`);
  expect(text).toContain('cannot be approved again');
  expect(text).not.toContain('Check them again');

  await readPlan(spare.id, approver.call);
  const confirmation = await approver.get(`/plans/${spare.id}/approve`);
  expect(confirmation.text).toContain('were refunded: 2 bills, 480.00 USD');
  await press(approver, confirmation, 'Approve');
  await work();
  expect(await payments()).toBe(4);

  const newest = await act(approver, 'Refund');
  const part = await approver.submit(newest, 'Review that amount', { revised: '10' });
  expect(part.text).toContain('Refund 10.00 USD');
  expect(part.text).not.toContain('already been refunded');
  expect((await approver.get('/customers/cus_0')).text).not.toContain('was refunds');
});

test('a refund by name warns that it lasts, and reopening makes a plan that waits', async () => {
  const { operator, approver, planned, work, payments, act } = await startPaidRun();
  const confirmation = await act(operator, 'Refund');
  expect(confirmation.text).toContain('No later file charges these invoices again');
  const { location } = await operator.submit(confirmation, 'Ask to refund');
  const request = await approver.get(location);
  expect(request.text).toContain('No later file charges these invoices again');
  await press(approver, request, 'Approve');
  await work();

  const corrected = await planned([{ ...ROWS[0], amount_minor: 28_000 }, ROWS[1]]);
  await start(corrected.id, approver.call);
  expect((await operator.get(`${RUN_PATH}/bills`)).text).toContain('If it is owed, reopen it');
  const reopening = await press(operator, await act(operator, 'Reopen'), 'Make the plan');
  expect(reopening.text).toContain('To charge 280.00 USD');
  await work();
  expect(await payments()).toBe(2);
  await press(approver, await approver.get(`${reopening.path}/approve`), 'Approve');
  await work();
  expect(await payments()).toBe(3);
});

test('a waiting refund is shown wherever a second could be asked for', async () => {
  const { operator, approver, asOwner, act } = await startPaidRun();
  const fields = { revised: '10', reason: 'Goodwill' };
  // A part that was typed is reviewed, whichever button is pressed.
  const part = await operator.submit(await act(operator, 'Refund'), 'Ask to refund', fields);
  expect(part.html).toContain('value="Goodwill"');
  expect((await operator.submit(part, 'Review that amount')).location).toBeUndefined();
  const { location } = await operator.submit(part, 'Ask to refund 10.00 USD');

  for (const page of [await approver.get('/customers/cus_0'), await act(approver, 'Refund')])
    expect(page.text).toContain('A refund of 10.00 USD already waits');
  expect((await approver.get('/customers/cus_1')).text).not.toContain('already waits');
  const home = await approver.get('/');
  expect(home.text).toContain('Alder');
  expect(home.text).not.toContain('second person');
  await removeUser(operator.user.email, asOwner);
  expect((await approver.get(location)).text).toContain('has since been removed');
});
