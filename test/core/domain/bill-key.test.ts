import fc from 'fast-check';
import { expect, test } from 'vitest';
import { billKey } from '../../../core/domain/bill-key.js';
import { canonicalPeriod } from '../../../core/domain/period.js';
import { canonicalSeries } from '../../../core/domain/run.js';

test('the key never changes: stored bills and Stripe metadata depend on it', () => {
  // printf '["monthly","cus_1","2027-01"]' | sha256sum
  expect(billKey({ series: 'monthly', period: '2027-01' }, 'cus_1')).toBe(
    '3882c5d5802cc276096f95126735544f',
  );
});

test('two different bills never share a key, even when their parts run together', () => {
  const part = fc.string({ unit: fc.constantFrom('a', ':', ',', '"', '\\'), maxLength: 3 });
  const seen = new Map();
  fc.assert(
    fc.property(part, part, part, (series, customer, period) => {
      const key = billKey({ series, period }, customer);
      expect(seen.get(key) ?? [series, customer, period]).toEqual([series, customer, period]);
      seen.set(key, [series, customer, period]);
    }),
    { seed: 1, numRuns: 5000 },
  );
});

test('a period or a series has one spelling', () => {
  expect(['2027-01', '2027-1', ' 2027/01 '].map(canonicalPeriod)).toEqual(Array(3).fill('2027-01'));
  expect(['2027-13', '27-01', '2027-01-32', 'January'].map(canonicalPeriod)).toEqual(
    Array(4).fill(undefined),
  );
  expect(['Monthly ', 'a:b', ''].map(canonicalSeries)).toEqual(['monthly', undefined, undefined]);
});
