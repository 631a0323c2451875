import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  amountProblem,
  chargeProblem,
  formatMoney,
  majorUnits,
  minimumChargeMinor,
  parseMoney,
} from '../../../core/domain/money.js';

const seeded = { seed: 4999, numRuns: 500 };
const anyMoney = fc.record({
  amountMinor: fc.oneof(fc.nat(200_000), fc.maxSafeNat()),
  currency: fc.constantFrom('usd', 'eur', 'jpy', 'kwd', 'isk', 'mga'),
});
const problem = (text) => ({ problem: expect.stringContaining(text) });

describe('parsing money', () => {
  it('reads back whatever it writes', () => {
    fc.assert(
      fc.property(anyMoney, (money) => {
        expect(parseMoney(majorUnits(money), money.currency)).toEqual(money);
      }),
      seeded,
    );
  });

  it('reads an amount as Intl writes it in many countries', () => {
    const locales = fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH', 'en-IN', 'pt-BR', 'sv-SE');
    fc.assert(
      fc.property(fc.nat(), locales, (amountMinor, locale) => {
        const text = (amountMinor / 100).toLocaleString(locale, { minimumFractionDigits: 2 });
        expect(parseMoney(text, 'eur')).toEqual({ amountMinor, currency: 'eur' });
      }),
      seeded,
    );
  });

  it('never rounds a fraction of a cent', () => {
    fc.assert(
      fc.property(fc.nat(99_999_999), fc.integer({ min: 1, max: 9_999 }), (amountMinor, extra) => {
        const text = majorUnits({ amountMinor, currency: 'usd' }) + String(extra).padStart(4, '0');
        expect(parseMoney(text, 'usd')).toEqual(problem('never rounded'));
      }),
      seeded,
    );
  });

  it('sees through the noise of binary sums and products', () => {
    fc.assert(
      fc.property(fc.nat(99_999), fc.nat(200), fc.nat(99_999), (price, quantity, fee) => {
        const text = ((price / 100) * quantity + fee / 100).toPrecision(17);
        expect(parseMoney(text, 'usd')).toMatchObject({ amountMinor: price * quantity + fee });
      }),
      seeded,
    );
  });

  it('gives a problem or a whole, unsigned amount for any text', () => {
    const text = fc.string({ unit: fc.constantFrom(...'0123456789.,- eEx') });
    fc.assert(
      fc.property(text, (typed) => {
        const parsed = parseMoney(typed, 'usd');
        if ('problem' in parsed) return;
        expect(typed).not.toMatch(/[-eEx]/);
        expect(Number.isSafeInteger(parsed.amountMinor)).toBe(true);
      }),
      seeded,
    );
  });

  it.each([
    ['1,250', 'usd', 'thousands or decimals'],
    ['1,250', 'kwd', 'thousands or decimals'],
    ['1,25,0', 'usd', 'not an amount'],
    ['', 'usd', 'not an amount'],
    ['90071992547409.93', 'usd', 'too large'],
    ['5', 'xau', 'not a currency'],
    ['5', 'ugx', '100-fold'],
  ])('refuses %j %s', (text, currency, cause) => {
    expect(parseMoney(text, currency)).toEqual(problem(cause));
  });
});

it.each([
  [125_000, 'usd', '1,250.00 USD'],
  [5, 'eur', '0.05 EUR'],
  [5_500, 'jpy', '5,500 JPY'],
  [1_250, 'kwd', '1.250 KWD'],
  [-12_345_678, 'gbp', '-123,456.78 GBP'],
])('shows %i %s as %s', (amountMinor, currency, text) => {
  expect(formatMoney({ amountMinor, currency })).toBe(text);
});

describe("Stripe's rules", () => {
  it.each([
    [49, 'usd', 'minimum of 0.50 USD'],
    [0, 'bif', 'minimum of 1 BIF'],
    [100_000_000, 'usd', 'maximum of 999,999.99 USD'],
    ...['ars', 'cop', 'idr', 'ils', 'php', 'rub', 'zar'].map((code) => [
      49,
      code,
      'minimum of 0.50',
    ]),
    [1_000_000_000, 'inr', 'maximum of 9,999,999.99 INR'],
    [10_000_000_000, 'cop', 'maximum of 99,999,999.99 COP'],
    [1_000_000_000_000, 'idr', 'maximum of 9,999,999,999.99 IDR'],
    [1_255, 'kwd', 'multiple of 0.010 KWD'],
    [550, 'isk', 'multiple of 1.00 ISK'],
  ])('turn down %i %s', (amountMinor, currency, cause) => {
    expect(chargeProblem({ amountMinor, currency })).toContain(cause);
  });

  it('allow the bounds themselves, and a part of a bill below the minimum', () => {
    expect(minimumChargeMinor('gbp')).toBe(30);
    expect(chargeProblem({ amountMinor: 30, currency: 'gbp' })).toBeUndefined();
    expect(chargeProblem({ amountMinor: 99_999_999, currency: 'usd' })).toBeUndefined();
    expect(amountProblem({ amountMinor: 1, currency: 'usd' })).toBeUndefined();
  });
});
