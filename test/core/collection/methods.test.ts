import { describe, expect, test } from 'vitest';
import { collectBill } from '../../../core/collection/collect-bill.js';
import { dueBills } from '../../../core/collection/due-bills.js';
import { changeRunState } from '../../../core/ledger/runs.js';
import { approvePlan } from '../../../core/plans/approve.js';
import { matchEarlierPayments } from '../../../core/runs/prepare.js';
import { planLines } from '../../../scripts/output/plan.js';
import { RUN, STRIPE_KEY } from '../../support/services.js';
import { directStripe } from '../../support/direct-stripe.js';
import { DAY, DEBIT, GOOD, HARD, SOFT, row, startCollection } from './rig.js';

const EXPIRED = 'pm_card_chargeDeclinedExpiredCard';
const LIST_METHODS = 'customers.list_payment_methods';
const OTHER_RUN = { ...RUN, series: 'extra' };

const countOf = (operation, calls) => calls.filter((call) => call === operation).length;
const chargedMethods = async (rig) => {
  const { data } = await directStripe(rig).charges.list({ limit: 100 });
  return Object.fromEntries(data.map((charge) => [charge.customer, charge.payment_method]));
};

/** Approves a plan that was made earlier. */
async function approve(rig, { id: planId, series, period }) {
  const collectUntil = new Date(Date.now() + 21 * DAY * 1000);
  const approval = { actor: 'test', batched: true, watchDeclines: false, retryGapsMs: [] };
  await approvePlan(rig.connections, { ...approval, planId, collectUntil });
  await matchEarlierPayments(await rig.connections.context(), { series, period });
}

async function collect(rig, run) {
  const due = await dueBills(rig.database, run, { afterSeq: 0, limit: 100 });
  for (const ticket of due) await collectBill(rig.steps, ticket);
}

describe('a customer with no default', () => {
  test('is charged on their only method, now or once they save one, and never on one of several', async () => {
    const methods = { cus_default: GOOD, cus_sole: null, cus_several: null, cus_later: null };
    const rig = await startCollection(methods);
    for (const customer of ['cus_sole', 'cus_several'])
      await rig.stripe.attachPaymentMethod(customer, GOOD);
    const spare = await rig.stripe.attachPaymentMethod('cus_several', SOFT);

    let shown;
    const calls = await rig.callsDuring(async () => {
      shown = planLines(await rig.plan(Object.keys(methods).map((id) => row(id)))).join('\n');
    });
    expect(shown).toContain('the only one saved is used: cus_sole.');
    expect(shown).toMatch(/cus_several.*several payment methods and no default/);
    expect(countOf(LIST_METHODS, calls)).toBe(3);

    await rig.begin();
    await rig.expectCharged([row('cus_default'), row('cus_sole')]);
    expect((await rig.bill('cus_several')).reason).toContain('several payment methods');

    await rig.poll();
    await rig.stripe.attachPaymentMethod('cus_later', GOOD);
    await rig.stripe.detachPaymentMethod(spare);
    await rig.poll();
    await rig.collect();
    await rig.expectCharged(Object.keys(methods).map((id) => row(id)));
  });

  test('stops nobody else if the key may not read payment methods', async () => {
    const rig = await startCollection({ cus_default: SOFT, cus_sole: null });
    await rig.stripe.attachPaymentMethod('cus_sole', GOOD);
    await rig.stripe.setKey(STRIPE_KEY, { denied: ['payment_methods', LIST_METHODS] });
    await rig.begin();
    await rig.stripe.setBehaviour('cus_default', GOOD);
    await rig.passDays(1);

    await rig.expectCharged([row('cus_default')]);
    expect((await rig.bill('cus_sole')).reason).toContain('no permission');
  });
});

describe('a default that changes', () => {
  const customers = ['cus_a', 'cus_b', 'cus_c', 'cus_d'];
  const start = () => startCollection(Object.fromEntries(customers.map((id) => [id, GOOD])));
  const agePlans = (rig, age) =>
    rig.query(
      `WITH plans AS (UPDATE billonce.plans SET created_at = created_at - $1::interval)
       UPDATE billonce.method_checks SET looked_up_at = looked_up_at - $1::interval`,
      age,
    );

  test.each([
    ['a moment', undefined, 1],
    ['a week', '7 days', 1],
    ["longer than Stripe's events last", '31 days', 4],
  ])('is found when the plan has waited %s', async (_, age, reads) => {
    const rig = await start();
    const plan = await rig.plan(customers.map((id) => row(id)));
    const method = await rig.stripe.setDefaultPaymentMethod('cus_b', GOOD);
    if (age) await agePlans(rig, age);
    await approve(rig, plan);

    const calls = await rig.callsDuring(rig.collect);

    expect((await chargedMethods(rig)).cus_b).toBe(method);
    expect(countOf('customers.retrieve', calls)).toBe(reads);
    expect(countOf('events.list', calls)).toBeLessThanOrEqual(1);
    await rig.expectCharged(customers.map((id) => row(id)));
  });

  test('is found after a pause, and in the middle of a long run', async () => {
    const rig = await start();
    await rig.approve();
    const [first, reserved, late] = await rig.due();
    await collectBill(rig.steps, first);
    await rig.steps.reserve(reserved);

    await changeRunState(rig.database, RUN, 'pause', { actor: 'operator' });
    const duringPause = await rig.stripe.setDefaultPaymentMethod(reserved.customer, GOOD);
    await changeRunState(rig.database, RUN, 'resume', { actor: 'operator' });
    await matchEarlierPayments(await rig.connections.context(), RUN);
    await collectBill(rig.steps, reserved);
    expect((await chargedMethods(rig))[reserved.customer]).toBe(duringPause);

    const duringRun = await rig.stripe.setDefaultPaymentMethod(late.customer, GOOD);
    await rig.query(`UPDATE billonce.method_checks SET finished_at = finished_at - interval '31s'`);
    await rig.collect();
    expect((await chargedMethods(rig))[late.customer]).toBe(duringRun);
  });
});

describe('a method that is gone', () => {
  const stolen = { like: HARD, fingerprint: 'stolen' };

  test('is tried by no later bill, under any id or customer, until the card is replaced', async () => {
    const closed = {
      like: DEBIT,
      decline: { code: 'bank_account_closed', declineCode: 'bank_account_closed' },
    };
    const methods = { cus_card: stolen, cus_bank: closed, cus_twin: stolen };
    const rig = await startCollection(methods);
    await rig.begin([row('cus_card'), row('cus_bank')]);
    const entered = await rig.stripe.enterAgain('cus_card');
    await rig.passDays(6);

    const plan = await rig.plan(
      Object.keys(methods).map((id) => row(id, 2000)),
      OTHER_RUN,
    );
    await approve(rig, plan);
    await collect(rig, OTHER_RUN);
    const named = await rig.plan([row('cus_card', 3000, { payment_method: entered })], {
      series: 'named',
    });
    await approve(rig, named);
    await collect(rig, named);

    expect(await Promise.all(Object.keys(methods).map(rig.tries))).toEqual([1, 1, 0]);
    expect(plan.counts).toEqual({ needs_customer: 3 });
    expect((await rig.bill('cus_twin', OTHER_RUN)).reason).toMatch(/^stolen_card: a new payment/);

    // A new expiry date on the same number is still the stolen card.
    await rig.stripe.renewCard('cus_card', 'customer');
    await rig.passDays(1);
    expect(await rig.tries('cus_card')).toBe(1);
    await rig.stripe.setDefaultPaymentMethod('cus_card', GOOD);
    await rig.poll();
    await rig.collect();
    await rig.expectCharged([row('cus_card')]);
  });

  test('is not tried by a bill that was approved before it was blocked', async () => {
    const rig = await startCollection({ cus_a: stolen });
    await approve(rig, await rig.plan([row('cus_a', 2000)], OTHER_RUN));
    await rig.begin();

    await collect(rig, OTHER_RUN);

    expect(await rig.tries('cus_a')).toBe(1);
  });
});

test('an expired card is tried again once it is renewed under the same id', async () => {
  const revoked = { decline: { declineCode: 'revocation_of_authorization' } };
  const renewed = { cus_network: EXPIRED, cus_named: { like: EXPIRED, id: 'pm_named' } };
  const rig = await startCollection({ ...renewed, cus_same: EXPIRED, cus_revoked: revoked });
  await rig.begin([
    row('cus_named', 1000, { payment_method: 'pm_named' }),
    ...['cus_network', 'cus_same', 'cus_revoked'].map((id) =>
      row(id, 1000, { payment_method: '' }),
    ),
  ]);
  await rig.stripe.renewCard('cus_network', 'network');
  await rig.stripe.renewCard('cus_named', 'customer');
  await rig.stripe.renewCard('cus_revoked', 'network');

  await rig.poll();
  await rig.collect();
  await rig.expectCharged([row('cus_network'), row('cus_named')]);

  await rig.passDays(2);
  expect([await rig.tries('cus_same'), await rig.tries('cus_revoked')]).toEqual([1, 1]);
});

test("a row's mandate reaches Stripe, on a resend too", async () => {
  const debit = (mandate) => ({ like: DEBIT, traits: { type: 'acss_debit' }, mandate });
  const rig = await startCollection({ cus_a: debit('mandate_a'), cus_b: debit('mandate_b') });
  const rows = ['a', 'b'].map((name) =>
    row(`cus_${name}`, 1000, { currency: 'cad', mandate: `mandate_${name}` }),
  );
  // A customer's invoices make one charge, which keeps the mandate.
  const parts = ['1', '2'].map((reference) => ({ ...rows[1], amount_minor: '500', reference }));
  await rig.approve([{ ...rows[0], reference: '0' }, ...parts]);
  const [ticket] = await rig.due();
  await rig.steps.reserve(ticket);
  await (await rig.connections.context()).bills.commitAttempt(ticket);

  await rig.collect();
  await rig.passDays(5);

  await rig.expectCharged(rows);
});
