import { expect, test } from 'vitest';
import { judgeDecline } from '../../billing/declines.js';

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
