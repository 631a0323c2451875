import { invalid } from './errors.js';

const CURRENCIES = new Set(Intl.supportedValuesOf('currency').map((code) => code.toLowerCase()));

function byCurrency(groups: Record<string, number>): Map<string, number> {
  return new Map(
    Object.entries(groups).flatMap(([codes, value]) =>
      codes.split(' ').map((code) => [code, value] as const),
    ),
  );
}

const MINIMUM_MINOR = byCurrency({
  gbp: 30,
  'usd eur cad aud nzd chf sgd brl inr jpy krw ars cop idr ils php rub zar': 50,
  'pln ron aed myr': 200,
  dkk: 250,
  'sek nok': 300,
  hkd: 400,
  'mxn thb': 1000,
  czk: 1500,
  huf: 17_500,
});
const MAXIMUM_DIGITS = byCurrency({ idr: 12, cop: 10, inr: 9 });
const USUAL_MAXIMUM_DIGITS = 8;
const STEP_MINOR = byCurrency({ 'bhd jod kwd omr tnd': 10, 'isk ugx': 100 });

export function checkAmount(amountMinor: number, currency: string): void {
  if (!CURRENCIES.has(currency)) {
    throw invalid(`Invalid currency: ${currency}.`, { param: 'currency' });
  }
  const param = 'amount';
  const minimum = MINIMUM_MINOR.get(currency) ?? 1;
  if (amountMinor < minimum) {
    const message = `Amount must be at least ${minimum} minor units of ${currency}.`;
    throw invalid(message, { code: 'amount_too_small', param });
  }
  const maximum = 10 ** (MAXIMUM_DIGITS.get(currency) ?? USUAL_MAXIMUM_DIGITS) - 1;
  if (amountMinor > maximum) {
    const message = `Amount must be no more than ${maximum} minor units.`;
    throw invalid(message, { code: 'amount_too_large', param });
  }
  const step = STEP_MINOR.get(currency) ?? 1;
  if (amountMinor % step !== 0) {
    throw invalid(`Amounts in ${currency} must be a multiple of ${step}.`, { param });
  }
}
