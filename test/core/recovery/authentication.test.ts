import { expect, test } from 'vitest';
import { blockMethod } from '../../../core/collection/blocked-methods.js';
import { runLabel } from '../../../core/domain/run.js';
import { paymentsToAuthenticate } from '../../../core/index.js';
import { directStripe } from '../../support/direct-stripe.js';
import { RUN } from '../../support/services.js';
import { AUTHENTICATE, GOOD, HARD, row, startCollection } from '../collection/rig.js';

async function awaitingAuthentication() {
  const rig = await (await startCollection({ cus_a: AUTHENTICATE, cus_hard: HARD })).begin();
  const ask = (customer = 'cus_a') =>
    paymentsToAuthenticate(customer, { environment: rig.workerEnvironment });
  const [payment] = await ask();
  const { clientSecret, paymentMethod } = payment;
  return {
    ...rig,
    ask,
    payment,
    openChallenge: () => rig.stripe.confirmInBrowser(clientSecret, paymentMethod),
    answer: (passes = true) => rig.stripe.answerChallenge(clientSecret, passes),
  };
}

test("the customer finishes the bill's own PaymentIntent, after a failed challenge too", async () => {
  const rig = await awaitingAuthentication();
  expect(await rig.ask('cus_hard')).toEqual([]);
  await rig.openChallenge();
  await expect(rig.answer(false)).rejects.toThrow('authentication failure');
  await rig.catchUp();
  expect(await rig.ask()).toEqual([rig.payment]);

  await rig.openChallenge();
  // Neither an operator's retry nor the daily check disturbs the challenge.
  await rig.retry('cus_a');
  await rig.passDays(1);
  await rig.answer();

  expect(await rig.ask()).toEqual([]);
  expect(await rig.statusOf('cus_a')).toBe('paid');
  await rig.expectCharged([row('cus_a')]);
  expect(await rig.stripe.paymentIntents({ customer: 'cus_a' })).toHaveLength(1);
});

test('a new card that is charged during the challenge is the only payment', async () => {
  const rig = await awaitingAuthentication();
  await rig.openChallenge();
  await rig.stripe.setDefaultPaymentMethod('cus_a', GOOD);
  await rig.catchUp();

  await expect(rig.answer()).rejects.toThrow('succeeded');
  await rig.expectCharged([row('cus_a')]);
});

test.each([
  ['a skip', (rig) => rig.skip('cus_a')],
  ['a cancel', (rig) => rig.command('cancel')],
  ['the window', (rig) => rig.query('UPDATE billonce.runs SET collect_until = now()')],
  ['a correction', (rig) => rig.approve([row('cus_a', 900)])],
])('after %s no secret is given, and one that was given stops working', async (_, stop) => {
  const rig = await awaitingAuthentication();
  await rig.openChallenge();

  await stop(rig);
  expect(await rig.ask()).toEqual([]);
  await rig.collect();

  await expect(rig.answer()).rejects.toThrow('canceled');
  await rig.expectCharged([]);
});

test.each([
  ['the run is paused', (rig) => rig.command('pause')],
  ['only the vault is shut', (rig) => rig.connections.vault.closeGrant(runLabel(RUN))],
  [
    'the card is blocked',
    (rig) => blockMethod(rig.database, 'cus_a', { id: rig.payment.paymentMethod }, 'stolen_card'),
  ],
])('no secret is given while %s', async (_, stop) => {
  const rig = await awaitingAuthentication();
  await stop(rig);
  expect(await rig.ask()).toEqual([]);
});

test('a pause that is made while Stripe is being read still counts', async () => {
  const rig = await awaitingAuthentication();
  await rig.stripe.addFault({ kind: 'hold_reply', operation: 'payment_intents.retrieve' });
  const asking = rig.ask();
  await rig.held();
  await rig.command('pause');
  await rig.stripe.releaseHeld();

  expect(await asking).toEqual([]);
});

test('a debt that seems to be paid in another way is held, and no secret is given', async () => {
  const rig = await awaitingAuthentication();
  await directStripe(rig).paymentIntents.create({
    customer: 'cus_a',
    amount: 1000,
    currency: 'usd',
    payment_method: GOOD,
    confirm: true,
    off_session: true,
  });

  expect(await rig.ask()).toEqual([]);
  expect(await rig.statusOf('cus_a')).toBe('held');
});
