import { expect, test } from 'vitest';
import { Spellings } from '../../../core/domain/spellings.js';

function finds(known, listed) {
  const spellings = new Spellings();
  spellings.add(known, true);
  return spellings.find(listed) ?? false;
}

test.each([
  ['INV-2008', '2008', true],
  ['INV-2008', 'inv 02008', true],
  ['INV/2027/0042', '2027-42', true],
  ['#0', '000', true],
  ['INV-2008', 'INV-2009', false],
  ['INV-2008', 'CN-2008', false],
  ['INV-2008', 'INV-2008-B', false],
  ['INV-1-23', 'INV-12-3', false],
  ['2026-0042', '2027-0042', false],
  ['A', '-', false],
])('%s and %s are one reference, spelt in two ways: %s', (one, other, expected) => {
  expect([finds(one, other), finds(other, one)]).toEqual([expected, expected]);
});
