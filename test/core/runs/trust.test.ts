import { expect, test } from 'vitest';
import { billKey } from '../../../core/domain/bill-key.js';
import { RUN, billsFor, startBilling } from '../../support/billing.js';

const DECLINED = 'pm_card_visa_chargeDeclinedInsufficientFunds';

/** A client of Temporal can have any activity run on any input, so these tests call them directly. */
async function withActivities(options) {
  let activities;
  const billing = await startBilling({ ...options, decorate: (all) => (activities = all) });
  return { billing, activities };
}

test("a client of Temporal cannot lift a command's pause, nor charge under it, and can still cancel", async () => {
  const billing = await startBilling({ customers: 2, worker: false });
  await billing.start(billsFor(2));
  await billing.workflow().signal('pause');
  await billing.command('pause');
  await billing.startWorker();
  await billing.wait();

  await billing.workflow().signal('resume');
  await billing.temporal.workflow.execute('billCustomer', {
    workflowId: `${billing.workflow().workflowId}:outsider`,
    taskQueue: billing.environment.BILLONCE_TASK_QUEUE,
    args: [{ key: billKey(RUN, 'cus_0'), attempt: 1 }],
  });
  await billing.workflow().signal('cancel');
  await billing.workflow().result();

  const { rows } = await billing.database.query('SELECT action FROM billonce.run_events');
  expect(rows.map(({ action }) => action)).not.toContain('resumed');
  expect((await billing.status()).counts).toEqual({ cancelled: 2 });
  await billing.expectCharged([]);
});

test('confirm records no outcome that a worker did not sign for that bill and attempt', async () => {
  const customers = [0, 1].map((index) => ({ id: `cus_${index}`, paymentMethod: DECLINED }));
  const { billing, activities } = await withActivities({ customers });
  await billing.run(billsFor(2), { batched: true });
  const { key, attempt, paymentIntent } = await billing.bill('cus_0');
  const ticket = { key, attempt };
  const { signature } = await activities.follow(ticket);
  const paid = { kind: 'succeeded', paymentIntent, charge: 'ch_forged' };
  await billing.stripe.configure({ rejectKeys: true });
  const blocked = await activities.follow(await billing.bill('cus_1'));
  await billing.stripe.configure({ rejectKeys: false });

  for (const forged of [
    paid,
    { ...paid, signature },
    { kind: 'canceled', paymentIntent, charge: null },
    { kind: 'rejected', reason: 'forged', aboutMethod: false },
    { kind: 'refused', reason: 'forged' },
    { kind: 'fault', reason: 'forged' },
    blocked,
  ]) {
    await activities.confirm(ticket, forged);
  }
  await expect(activities.reserve({ key, attempt: 'x' })).rejects.toThrow('names no attempt');

  // Nothing is signed ahead of time, to be used once the bill has moved on.
  expect((await activities.follow({ key, attempt: attempt + 1 })).kind).toBe('passed');
  expect(blocked.kind).toBe('blocked');
  expect(await billing.bill('cus_0')).toMatchObject({
    status: 'retrying',
    reason: 'insufficient_funds',
    closing: null,
    paymentIntent,
  });
  expect((await billing.status()).state).toBe('active');
});

test('a signed outcome that is replayed lifts no hold', async () => {
  const customers = [{ id: 'cus_0', paymentMethod: null }];
  const { billing, activities } = await withActivities({ customers });
  await billing.run(billsFor(1), { batched: true });
  const ref = { key: billKey(RUN, 'cus_0'), attempt: 1 };
  await billing.database.query('UPDATE billonce.bills SET due_at = now()');
  const signed = await activities.reserve(ref);
  await billing.database.query(
    `UPDATE billonce.bills SET status = 'held', due_at = 'infinity', version = version + 1`,
  );

  await activities.confirm(ref, signed);

  expect([signed.kind, (await billing.bill('cus_0')).status]).toEqual(['no_method', 'held']);
});

test('an unsigned outcome, as an open workflow of 0.1.0 has, is settled by reading Stripe', async () => {
  const decorate = (activities) => ({
    ...activities,
    confirm: (ticket) => activities.confirm(ticket, { kind: 'refused', reason: 'unsigned' }),
  });
  const billing = await startBilling({ customers: 1, decorate });

  expect((await billing.run(billsFor(1))).counts).toEqual({ paid: 1 });
  await billing.expectCharged(billsFor(1));
});
