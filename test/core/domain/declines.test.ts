import { expect, test } from 'vitest';
import { blocksMethod, endsWithRenewal, judgeDecline } from '../../../core/domain/declines.js';

const HOUR = 3_600_000;
const gaps = [24 * HOUR, 72 * HOUR, 120 * HOUR];
const card = (code, more) => ({ code, isDebit: false, ...more });

test.each([
  ['a soft decline follows the schedule', card('insufficient_funds'), 2, { retryInMs: 72 * HOUR }],
  ['a code that Stripe adds later is soft', card('something_new'), 1, { retryInMs: 24 * HOUR }],
  ['a passing fault is tried within the hour', card('processing_error'), 1, { retryInMs: HOUR }],
  ['but only once', card('processing_error'), 2, { retryInMs: 72 * HOUR }],
  ['past the schedule, a person may still retry', card('do_not_honor'), 4, { bar: false }],
  ["but not past the networks' limit", card('do_not_honor'), 9, { bar: true }],
  ['a hard decline is never retried', card('stolen_card'), 1, { bar: true }],
  [
    'advice outranks the code',
    card('generic_decline', { adviceCode: 'do_not_try_again' }),
    1,
    { bar: true },
  ],
  [
    "and so does the network's",
    card('generic_decline', { networkAdviceCode: '21' }),
    1,
    { bar: true },
  ],
  ['authentication waits for the customer', card('authentication_required'), 1, { bar: true }],
  [
    'a debit stops at three failures',
    card('insufficient_funds', { isDebit: true }),
    3,
    { bar: true },
  ],
])('%s', (_, decline, times, verdict) => {
  expect(judgeDecline(decline, times, gaps)).toMatchObject(verdict);
});

test("a card that has hit Stripe's own limit rests for a day, whatever the schedule", () => {
  expect(judgeDecline(card('card_decline_rate_limit_exceeded'), 1, [1000])).toEqual({
    retryInMs: 24 * HOUR,
  });
});

test.each([
  ['visa', '01', { bar: true }],
  ['visa', '1', { bar: true }],
  ['visa', '02', { retryInMs: 24 * HOUR }],
  ['visa', '03', { retryInMs: 24 * HOUR }],
  ['visa', '30', { retryInMs: 24 * HOUR }],
  ['mastercard', '01', { retryInMs: 24 * HOUR }],
  ['mastercard', '03', { bar: true }],
  ['mastercard', '21', { bar: true }],
  ['mastercard', '24', { retryInMs: 24 * HOUR }],
  ['mastercard', '26', { retryInMs: 48 * HOUR }],
  ['mastercard', '27', { retryInMs: 96 * HOUR }],
  ['mastercard', '28', { retryInMs: 144 * HOUR }],
  ['mastercard', '29', { retryInMs: 192 * HOUR }],
  ['mastercard', '30', { retryInMs: 240 * HOUR }],
  ['amex', '03', { retryInMs: 24 * HOUR }],
])('network advice on a %s: %s', (brand, networkAdviceCode, verdict) => {
  const decline = card('do_not_honor', { brand, networkAdviceCode });
  expect(judgeDecline(decline, 1, gaps)).toMatchObject(verdict);
});

test("Mastercard's wait outranks the quick retry of a passing fault", () => {
  const decline = card('processing_error', { brand: 'mastercard', networkAdviceCode: '25' });
  expect(judgeDecline(decline, 1, gaps)).toEqual({ retryInMs: 24 * HOUR });
});

test.each([
  ['insufficient_funds', { retryInMs: 24 * HOUR }],
  ['processing_error', { retryInMs: HOUR }],
  ['bank_account_closed', { bar: true }],
  ['bank_account_invalid_details', { bar: true }],
  ['bank_account_frozen', { bar: true }],
  ['bank_account_unusable', { bar: true }],
  ['recipient_deceased', { bar: true }],
  ['debit_disputed', { bar: true }],
  ['generic_decline', { bar: false }],
  ['something_new', { bar: false }],
])('a debit that fails with %s', (code, verdict) => {
  expect(judgeDecline({ code, isDebit: true }, 1, gaps)).toMatchObject(verdict);
});

test.each([
  // The code, whether later bills avoid the method, and whether a renewed card is tried.
  ['stolen_card', true, true],
  ['payment_method_restricted', true, true],
  ['bank_account_closed', true, true],
  ['expired_card', false, true],
  ['expired_payment_method', false, true],
  ['revocation_of_authorization', false, false],
  ['duplicate_transaction', false, false],
  ['fraudulent', false, false],
])('%s is never retried', (code, blocks, renews) => {
  expect(judgeDecline(card(code), 1, gaps)).toMatchObject({ bar: true });
  expect(blocksMethod(card(code))).toBe(blocks);
  expect(endsWithRenewal(card(code))).toBe(renews);
});

test('a new expiry date does not undo a cancelled recurring payment', () => {
  const decline = card('do_not_honor', { brand: 'mastercard', networkAdviceCode: '21' });
  expect(endsWithRenewal(decline)).toBe(false);
});
