// What only a control call can bring about, so a sandbox cannot be asked to agree.
import { expect, test } from 'vitest';
import type { MethodSeed } from '../../simulator/control.js';
import { DAY_SECONDS, clientFor, refusal, simulate } from './harness.js';

async function withMethod(seed: Exclude<MethodSeed, string>) {
  const simulator = await simulate();
  const { control, stripe } = simulator;
  await control.addCustomers([{ id: 'cus_a', paymentMethod: { id: 'pm_a', ...seed } }]);
  const charge = (more = {}) =>
    stripe.paymentIntents.create({
      ...{ amount: 1000, currency: 'usd', customer: 'cus_a', payment_method: 'pm_a' },
      ...{ confirm: true, off_session: true, ...more },
    });
  const events = async (type: string) => (await stripe.events.list({ type })).data.reverse();
  return { ...simulator, charge, events };
}

const BARE = { statusCode: 400, code: undefined, param: undefined };
const ACH = 'pm_usBankAccount_success';

test('an Indian card needs its mandate, and a cancelled one declines with no charge', async () => {
  const { control, stripe, charge } = await withMethod({
    traits: { needsMandate: true },
    mandate: 'mandate_a',
  });
  expect((await refusal(charge())).code).toBe('authentication_required');
  expect((await charge({ mandate: 'mandate_a' })).status).toBe('succeeded');
  await control.cancelMandates('pm_a');
  expect((await stripe.mandates.retrieve('mandate_a')).status).toBe('inactive');
  const code = 'india_recurring_payment_mandate_canceled';
  expect(await refusal(charge({ mandate: 'mandate_a' }))).toMatchObject({
    statusCode: 402,
    charge: undefined,
    payment_intent: { latest_charge: null, last_payment_error: { code } },
  });
  expect(await control.declines()).toHaveLength(1);
});

test('a Canadian debit must name its own mandate, and a legacy account needs one', async () => {
  const { control, charge } = await withMethod({
    traits: { type: 'acss_debit' },
    mandate: 'mandate_a',
  });
  await control.attachPaymentMethod('cus_a', { like: ACH, mandate: 'mandate_b' });
  await control.attachPaymentMethod('cus_a', { like: ACH, id: 'ba_old', mandate: null });
  const currency = 'cad';
  expect(await refusal(charge({ currency }))).toMatchObject(BARE);
  expect((await refusal(charge({ currency, mandate: 'mandate_b' }))).code).toBe(
    'payment_intent_mandate_invalid',
  );
  expect((await charge({ currency, mandate: 'mandate_a' })).status).toBe('processing');
  expect(await refusal(charge({ payment_method: 'ba_old' }))).toMatchObject(BARE);
});

test("a dispute voids a debit's mandate", async () => {
  const { control, charge, events } = await withMethod({ like: ACH });
  const { id } = await charge();
  await control.advanceClock(5 * DAY_SECONDS);
  await control.dispute(id);
  expect(await refusal(charge())).toMatchObject(BARE);
  expect(await events('mandate.updated')).toHaveLength(1);
});

test.each([
  ['bank_account_closed', true],
  ['recipient_deceased', true],
  ['insufficient_funds', false],
])('after an ACH return for %s, the account is blocked: %s', async (declineCode, isBlocked) => {
  const { control, stripe, charge, events } = await withMethod({
    like: ACH,
    decline: { code: declineCode, declineCode },
  });
  const { id } = await charge();
  await control.advanceClock(5 * DAY_SECONDS);
  expect((await stripe.paymentIntents.retrieve(id)).last_payment_error?.code).toBe(declineCode);
  expect(await events('payment_method.automatically_updated')).toHaveLength(Number(isBlocked));
  const again = charge({ payment_method: await control.enterAgain('pm_a') });
  expect(await again.catch((error) => error)).toMatchObject(
    isBlocked ? { statusCode: 402, code: 'bank_account_unusable' } : { status: 'processing' },
  );
});

test("a decline carries the network's advice and the card's brand", async () => {
  const { charge } = await withMethod({
    like: 'pm_card_mastercard',
    decline: { declineCode: 'do_not_honor', networkAdviceCode: '26' },
  });
  const told = { network_advice_code: '26', payment_method: { card: { brand: 'mastercard' } } };
  expect((await refusal(charge())).raw).toMatchObject({
    ...told,
    payment_intent: { last_payment_error: told },
  });
});

test('a renewed card keeps its id, and one entered again keeps its fingerprint', async () => {
  const { control, stripe, charge, events } = await withMethod({
    like: 'pm_card_chargeDeclinedExpiredCard',
  });
  const again = await stripe.paymentMethods.retrieve(await control.enterAgain('cus_a'));
  const { card } = await stripe.paymentMethods.retrieve('pm_a');
  expect(again.card).toEqual(card);
  await control.renewCard('pm_a');
  expect((await charge()).status).toBe('succeeded');
  await refusal(charge({ payment_method: again.id }));
  await control.renewCard(again.id, 'customer');
  await control.detachPaymentMethod('pm_a');
  expect(await events('payment_method.*')).toMatchObject([
    { type: 'payment_method.attached', data: { object: { id: again.id, customer: 'cus_a' } } },
    { type: 'payment_method.automatically_updated', data: { previous_attributes: { card } } },
    { type: 'payment_method.updated', data: { object: { id: again.id } } },
    { type: 'payment_method.detached', data: { previous_attributes: { customer: 'cus_a' } } },
  ]);
});

test('a 400 can be about the account, or pass', async () => {
  const { control, stripe, charge } = await withMethod({});
  await control.addFault({ kind: 'invalid_request', code: 'payment_method_not_available' });
  expect(await refusal(charge())).toMatchObject({
    statusCode: 400,
    code: 'payment_method_not_available',
  });
  await control.configure({ chargesEnabled: false });
  expect((await refusal(charge())).code).toBe('testmode_charges_only');
  expect((await stripe.accounts.retrieveCurrent()).charges_enabled).toBe(false);
  expect(await control.payments()).toEqual([]);
});

test.each([
  ['chargeback', 'needs_response', [-1000]],
  ['inquiry', 'warning_needs_response', []],
  ['resolution', 'prevented', [-1000]],
  ['block', 'prevented', []],
] as const)('a dispute by %s is %s, and moves %j', async (kind, status, amounts) => {
  const { control, stripe, pay } = await simulate();
  await control.dispute((await pay()).id, kind);
  expect((await stripe.disputes.list()).data).toMatchObject([
    { status, balance_transactions: amounts.map((amount) => ({ amount })) },
  ]);
});

test('a restricted key cannot read the account, which its refusal names', async () => {
  const { url, control } = await simulate(undefined, { accountId: 'acct_given' });
  const [old, rolled] = [clientFor(url, 'rk_test_old'), clientFor(url, 'rk_test_new')];
  expect(await refusal(old.accounts.retrieveCurrent())).toMatchObject({
    statusCode: 403,
    message: expect.stringContaining("'acct_given'"),
  });
  await control.setKey('rk_test_old', { revoked: true });
  await control.setKey('rk_test_new', { denied: ['refunds'] });
  expect((await refusal(old.customers.retrieve('cus_a'))).statusCode).toBe(401);
  expect((await rolled.accounts.retrieveCurrent()).id).toBe('acct_given');
  expect((await refusal(rolled.refunds.list())).statusCode).toBe(403);
});

test('lists leave out a customer on a test clock', async () => {
  const { control, stripe } = await simulate();
  await control.addCustomers([{ id: 'cus_t', email: 't@example.com', testClock: 'clock_1' }]);
  expect((await stripe.customers.list()).data).toMatchObject([{ id: 'cus_a' }]);
  expect((await stripe.customers.list({ email: 't@example.com' })).data).toEqual([]);
  expect((await stripe.customers.list({ test_clock: 'clock_1' })).data).toMatchObject([
    { id: 'cus_t' },
  ]);
  expect((await stripe.customers.retrieve('cus_t')).id).toBe('cus_t');
});

test.each([
  ['idr', 999_999_999_999],
  ['cop', 9_999_999_999],
  ['zar', 99_999_999],
])('%s takes from 50 to %d', async (currency, most) => {
  const { stripe } = await simulate();
  const create = (amount: number) => stripe.paymentIntents.create({ amount, currency });
  await Promise.all([create(50), create(most)]);
  expect((await refusal(create(49))).code).toBe('amount_too_small');
  expect((await refusal(create(most + 1))).code).toBe('amount_too_large');
});
