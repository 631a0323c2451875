import { expect, test } from 'vitest';
import { outcomeOfIntent } from '../../../core/stripe/intent-outcome.js';

const intent = (status, error = null) => ({
  id: 'pi_1',
  client_secret: 'pi_1_secret_1',
  status,
  metadata: {},
  latest_charge: 'ch_1',
  last_payment_error: error,
});
const declineOf = (error) => outcomeOfIntent(intent('requires_payment_method', error)).decline;
const visa = (more) => ({
  id: 'pm_1',
  type: 'card',
  billing_details: { name: 'Ada' },
  card: { brand: 'visa', fingerprint: 'f1', last4: '4242', exp_month: 3, exp_year: 2031, ...more },
});

test.each([
  ['succeeded', 'succeeded'],
  ['processing', 'processing'],
  ['canceled', 'canceled'],
  ['requires_action', 'declined'],
  ['requires_confirmation', 'idle'],
  ['requires_payment_method', 'idle'],
  ['a_status_added_later', 'idle'],
])('a PaymentIntent that is %s is %s', (status, kind) => {
  const fact = { kind, paymentIntent: 'pi_1', charge: 'ch_1' };
  expect(outcomeOfIntent(intent(status))).toMatchObject(fact);
});

test('an earlier error does not outrank a payment', () => {
  expect(outcomeOfIntent(intent('succeeded', { code: 'card_declined' })).kind).toBe('succeeded');
});

test.each([
  ['card_declined', 'insufficient_funds', 'insufficient_funds'],
  ['card_declined', 'authentication_required', 'authentication_required'],
  ['authentication_required', 'do_not_honor', 'authentication_required'],
  ['card_declined', 'generic_decline', 'generic_decline'],
  ['payment_method_restricted', 'generic_decline', 'payment_method_restricted'],
  ['expired_payment_method', undefined, 'expired_payment_method'],
  [undefined, undefined, 'generic_decline'],
])('the code %s with the decline code %s is %s', (code, decline_code, cause) => {
  expect(declineOf({ code, decline_code }).code).toBe(cause);
});

test.each([
  [{ payment_method: visa() }, { isDebit: false, brand: 'visa', fingerprint: 'f1' }],
  [
    { payment_method: { type: 'us_bank_account', us_bank_account: { fingerprint: 'f2' } } },
    { isDebit: true, fingerprint: 'f2' },
  ],
  [
    { payment_method: { type: 'sepa_debit', sepa_debit: { fingerprint: null } } },
    { isDebit: true, fingerprint: undefined },
  ],
  [{ payment_method_type: 'bacs_debit' }, { isDebit: true }],
  [{ source: { id: 'ba_1', object: 'bank_account' } }, { isDebit: true }],
])('a decline names its method: %j', (error, decline) => {
  expect(declineOf(error)).toMatchObject(decline);
});

test("a card's version changes with its number or expiry, and with nothing else", () => {
  const cards = [{}, { checks: {} }, { exp_year: 2034 }, { exp_month: 4 }, { fingerprint: 'f2' }];
  const versions = cards.map((more) => declineOf({ payment_method: visa(more) }).cardVersion);
  expect(versions.map((version) => versions.indexOf(version))).toEqual([0, 0, 2, 3, 4]);
});

test('an outcome holds no secret and no personal data', () => {
  const error = { message: 'Sorry, Ada', payment_method: visa() };
  const text = JSON.stringify(outcomeOfIntent(intent('requires_payment_method', error)));
  expect(text).not.toMatch(/secret|Ada|4242|2031/);
});
