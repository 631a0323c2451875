import { expect, test } from 'vitest';
import { takesMoney } from '../../../core/stripe/reversals.js';

test.each([
  ['needs_response', [-1000], true],
  ['under_review', [-1000], true],
  ['lost', [-1000], true],
  ['lost', [-1000, 400], true],
  ['needs_response', [], true],
  ['a_status_yet_to_be_invented', [], true],
  ['warning_needs_response', [], false],
  ['warning_closed', [], false],
  ['prevented', [], false],
  ['prevented', [-1000], true],
  ['prevented', [-1000, 1000], false],
  ['won', [-1000, 1000], false],
  ['won', [-1000], true],
  // The rate of exchange moved between the two.
  ['won', [-1000, 987], false],
])('a dispute that is %s and has moved %j takes the money: %s', (status, amounts, expected) => {
  const balance_transactions = amounts.map((amount) => ({ amount }));
  expect(takesMoney({ status, balance_transactions })).toBe(expected);
});
