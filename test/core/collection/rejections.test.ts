import { expect, test } from 'vitest';
import { collectBill } from '../../../core/collection/collect-bill.js';
import { changeRunState } from '../../../core/ledger/runs.js';
import { matchEarlierPayments } from '../../../core/runs/prepare.js';
import { RUN } from '../../support/services.js';
import { CONFIRM, DEBIT, GOOD, SOFT, passTime, row, startCollection } from './rig.js';

const HOUR = 3600;
const confirmsOf = async (rig, customer) =>
  (await rig.stripe.requests({ operation: CONFIRM, customer })).length;

test('a decline that makes no Charge is a decline, also after one that made one', async () => {
  const noCharge = { decline: { declineCode: 'do_not_honor', noCharge: true } };
  const rig = await startCollection({
    cus_first: noCharge,
    cus_later: SOFT,
    cus_unheard: noCharge,
  });
  await rig.approve();
  const unheard = (await rig.due()).find(({ customer }) => customer === 'cus_unheard');
  await rig.steps.reserve(unheard);
  await rig.steps.charge(unheard);
  await rig.collect();
  expect((await rig.status()).counts).toEqual({ retrying: 3 });
  await rig.stripe.setBehaviour('cus_later', noCharge);

  await rig.passDays(2);

  for (const customer of ['cus_first', 'cus_later', 'cus_unheard']) {
    expect(await rig.bill(customer)).toMatchObject({ status: 'retrying', declined: { times: 2 } });
  }
  expect(await confirmsOf(rig, 'cus_first')).toBe(2);
});

test('a bare 400 waits for the customer, and is tried again only when asked', async () => {
  const rig = await startCollection({ cus_void: DEBIT, cus_named: GOOD });
  await rig.stripe.cancelMandates('cus_void');
  const detached = await rig.stripe.attachPaymentMethod('cus_named', GOOD);
  await rig.stripe.detachPaymentMethod(detached);
  await rig.begin([
    row('cus_void', 1000, { payment_method: '' }),
    row('cus_named', 1000, { payment_method: detached }),
  ]);
  await rig.passDays(2);
  expect((await rig.status()).counts).toEqual({ needs_customer: 2 });
  expect(await confirmsOf(rig, 'cus_void')).toBe(1);

  await rig.retry('cus_void');
  await rig.collect();
  expect(await confirmsOf(rig, 'cus_void')).toBe(2);
  await rig.stripe.setDefaultPaymentMethod('cus_void', GOOD);
  await rig.poll();
  await rig.collect();

  await rig.expectCharged([row('cus_void')]);
});

test('an account that cannot charge halts the run, and every bill is paid after a resume', async () => {
  const rig = await startCollection({ cus_created: GOOD, cus_new: GOOD });
  await rig.approve();
  const [created, fresh] = (await rig.due()).sort((a, b) => a.customer.localeCompare(b.customer));
  await rig.steps.reserve(created);
  await rig.stripe.configure({ chargesEnabled: false });
  const outcomes = [await rig.steps.charge(created), await rig.steps.reserve(fresh)];
  await rig.steps.confirm(created, outcomes[0]);
  await rig.steps.confirm(fresh, outcomes[1]);

  expect(await rig.status()).toMatchObject({
    state: 'halted',
    reason: expect.stringContaining('testmode_charges_only'),
    counts: { pending: 2 },
  });

  await rig.stripe.configure({ chargesEnabled: true });
  await changeRunState(rig.database, RUN, 'resume', { actor: 'operator' });
  await matchEarlierPayments(await rig.connections.context(), RUN);
  await passTime(rig, HOUR);
  // The first create's key may replay the error, which costs that bill one turn.
  for (const ticket of await rig.due()) await collectBill(rig.steps, ticket).catch(() => undefined);
  await rig.collect();
  await rig.expectCharged([row('cus_created'), row('cus_new')]);
});

test('a passing 400 is tried later, and spends no retry', async () => {
  const rig = await startCollection({ cus_down: GOOD, cus_limit: GOOD }, { retryDays: [] });
  const fault = { kind: 'invalid_request', operation: CONFIRM };
  await rig.stripe.addFault({
    ...fault,
    customer: 'cus_down',
    code: 'payment_method_not_available',
  });
  await rig.stripe.addFault({
    ...fault,
    customer: 'cus_limit',
    code: 'card_decline_rate_limit_exceeded',
  });
  await rig.begin();
  expect((await rig.status()).counts).toEqual({ retrying: 2 });

  await passTime(rig, 23 * HOUR);
  await rig.collect();
  await rig.expectCharged([row('cus_down')]);
  await passTime(rig, HOUR);
  await rig.collect();

  await rig.expectCharged([row('cus_down'), row('cus_limit')]);
});
